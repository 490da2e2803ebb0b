# The reference galaxies, whose luminosity functions give the shape of the break.

from firstrung.config.galaxies import MOCKS


include: "galaxies_inputs.smk"


GALAXIES = galaxy_names(BASELINE)
GALAXY_TABLES = {
    f"tables_{n}": field_files(galaxy_field(BASELINE, name))
    for n, name in enumerate(GALAXIES)
}
GALAXY_FIGURES = {
    f"figure_{n}": figure(f"galaxy_{name}", "Galaxies", name, "galaxy")
    for n, name in enumerate(GALAXIES)
}


wildcard_constraints:
    galaxy=one_of(name for run in RUNS for name in galaxy_names(run)),


rule simulate_galaxies:
    output:
        stars=[f"{RESULTS}/galaxies/simulated/{name}.parquet" for name in MOCKS],
        artificial=[
            f"{RESULTS}/galaxies/simulated/{name}.artificial.parquet" for name in MOCKS
        ],
    log:
        f"{RESULTS}/logs/simulate_galaxies.log",
    conda:
        "../../envs/fit.yaml"
    params:
        settings=settings("seed"),
        mocks=plain(list(MOCKS.values())),
        code=library_hash("simulate_galaxies"),
    script:
        "../../scripts/simulate_galaxies.py"


rule fit_galaxy:
    input:
        tables=lambda w: field_files(field_of_galaxy(w)),
        maps=lambda w: dust_maps_for([field_of_galaxy(w)]),
    output:
        fit="results/{run}/galaxies/{galaxy}.json",
        shape="results/{run}/galaxies/{galaxy}.shape.json",
    log:
        "results/{run}/logs/fit_galaxy/{galaxy}.log",
    conda:
        "../../envs/fit.yaml"
    resources:
        runtime=grows(bootstrap_minutes, 0.05),
    params:
        settings=settings(
            "seed", "galaxies.fixed", "galaxies.priors", "galaxies.bootstrap"
        ),
        field=lambda w: field_options(field_of_galaxy(w)),
        content=content_of(files_of_galaxy),
        code=library_hash("fit_galaxy"),
    script:
        "../../scripts/fit_galaxy.py"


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
        "../../envs/fit.yaml"
    params:
        names=GALAXIES,
        published=plain([galaxy_field(BASELINE, name).published for name in GALAXIES]),
        code=library_hash("compare_galaxies"),
    script:
        "../../scripts/compare_galaxies.py"


rule plot_galaxies:
    input:
        **GALAXY_TABLES,
        fits=[f"{RESULTS}/galaxies/{name}.json" for name in GALAXIES],
    output:
        **GALAXY_FIGURES,
    log:
        f"{RESULTS}/logs/plot_galaxies.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("figures.style"),
        names=GALAXIES,
        reading=[field_options(galaxy_field(BASELINE, name)) for name in GALAXIES],
        content=content_of(*GALAXY_TABLES.values()),
        code=library_hash("plot_galaxies"),
    script:
        "../../scripts/plot_galaxies.py"


if GALAXIES:
    TARGETS["galaxies"] += [*rules.plot_galaxies.output, *rules.compare_galaxies.output]
    COMPARISONS.append(rules.compare_galaxies.output.comparisons)
