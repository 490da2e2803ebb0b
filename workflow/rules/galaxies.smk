# The reference galaxies, whose luminosity functions give the shape of the break.

from firstrung.config.galaxies import MOCKS


include: "../inputs/galaxies.smk"


GALAXIES = galaxy_names(BASELINE)


wildcard_constraints:
    galaxy="|".join(re.escape(name) for run in RUNS for name in galaxy_names(run))
    or "none",


rule simulate_galaxies:
    output:
        stars=[f"{RESULTS}/galaxies/simulated/{name}.parquet" for name in MOCKS],
        artificial=[
            f"{RESULTS}/galaxies/simulated/{name}.artificial.parquet" for name in MOCKS
        ],
    log:
        f"{RESULTS}/logs/simulate_galaxies.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(400),
        runtime=grows(5),
    params:
        **script("simulate_galaxies", "seed", mocks=list(MOCKS.values())),
    shell:
        "{params.command}"


rule fit_galaxy:
    input:
        tables=files_of_galaxy,
    output:
        fit="results/{run}/galaxies/{galaxy}.json",
        shape="results/{run}/galaxies/{galaxy}.shape.json",
    log:
        "results/{run}/logs/fit_galaxy/{galaxy}.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(400, 5),
        runtime=grows(bootstrap_minutes, 0.05),
    params:
        **script(
            "fit_galaxy",
            "seed",
            "galaxies.fixed",
            "galaxies.priors",
            "galaxies.bootstrap",
            field=lambda w: galaxy_options(w.run, w.galaxy, "guess", "window"),
        ),
    shell:
        "{params.command}"


rule compare_galaxies:
    input:
        fits=[f"{RESULTS}/galaxies/{name}.json" for name in GALAXIES],
        shapes=[f"{RESULTS}/galaxies/{name}.shape.json" for name in GALAXIES],
    output:
        table=reported(f"{RESULTS}/tables/galaxies.csv", "Galaxies", "All fits"),
        comparisons=f"{RESULTS}/galaxies/comparisons.csv",
    log:
        f"{RESULTS}/logs/compare_galaxies.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        **script(
            "compare_galaxies",
            names=GALAXIES,
            published=[galaxy_field(BASELINE, name).published for name in GALAXIES],
        ),
    shell:
        "{params.command}"


rule plot_galaxies:
    input:
        **{f"tables_{n}": galaxy_files(BASELINE, g) for n, g in enumerate(GALAXIES)},
        fits=rules.compare_galaxies.input.fits,
    output:
        **{
            f"figure_{n}": figure(f"galaxy_{name}", "Galaxies", name, "galaxy")
            for n, name in enumerate(GALAXIES)
        },
    log:
        f"{RESULTS}/logs/plot_galaxies.log",
    conda:
        environment("plot")
    threads: 1
    resources:
        mem_mb=grows(500, 5),
        runtime=grows(5, 0.05),
    params:
        **script(
            "plot_galaxies",
            "figures.style",
            names=GALAXIES,
            reading=[galaxy_options(BASELINE, name) for name in GALAXIES],
        ),
    shell:
        "{params.command}"


if GALAXIES:
    TARGETS += [*rules.plot_galaxies.output, rules.compare_galaxies.output.table]
    COMPARISONS.append(rules.compare_galaxies.output.comparisons)
