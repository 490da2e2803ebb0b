# The figures of Anderson et al. (2018), and those of every de-noised catalogue.


TGAS = f"{RESULTS}/denoise/tgas"
ANDERSON_FIGURES = {
    "toy_model": "the toy model",
    "catalogue": "the catalogue's diagram",
    "dust": "the dust correction",
    "prior": "the prior",
    "examples": "five stars",
    "posteriors": "the de-noised diagram",
    "variance_change": "where precision improves",
    "variance_distribution": "how much it improves",
    "shifts": "shifts in parallax",
    "m67": "M67",
    "distance_prior": "against a distance prior",
    "features": "features of the diagram",
}


rule build_examples:
    input:
        posteriors=f"{TGAS}/posteriors.parquet",
        prior=f"{TGAS}/prior.json",
    output:
        toy=f"{TGAS}/examples/toy_model.parquet",
        subset=f"{TGAS}/examples/subset.parquet",
        curves=f"{TGAS}/examples/five_stars.parquet",
        cluster=f"{TGAS}/examples/m67.parquet",
        comparisons=f"{TGAS}/examples/comparisons.csv",
    log:
        f"{RESULTS}/logs/build_examples.log",
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=grows(600, 3),
    params:
        settings=settings(
            "seed",
            "denoise.scale_length",
            "denoise.cluster_width",
            "denoise.tgas.paper",
        ),
        code=library_hash("build_examples"),
    script:
        "../../scripts/build_examples.py"


rule plot_anderson:
    input:
        posteriors=f"{TGAS}/posteriors.parquet",
        prior=f"{TGAS}/prior.json",
        toy=rules.build_examples.output.toy,
        subset=rules.build_examples.output.subset,
        curves=rules.build_examples.output.curves,
        cluster=rules.build_examples.output.cluster,
    output:
        **anderson_figures(),
    log:
        f"{RESULTS}/logs/plot_anderson.log",
    conda:
        "../../envs/plot.yaml"
    resources:
        mem_mb=grows(700, 2),
    params:
        settings=settings("figures.style"),
        code=library_hash("plot_anderson"),
    script:
        "../../scripts/plot_anderson.py"


rule plot_catalogue:
    input:
        posteriors=rules.gather_posteriors.output.posteriors,
        scores=scores_file,
    output:
        figure=figure(
            "denoised_{catalogue}", "Parallaxes", "{catalogue}: overview", "denoised"
        ),
    log:
        f"{RESULTS}/logs/plot_catalogue/{{catalogue}}.log",
    conda:
        "../../envs/plot.yaml"
    resources:
        mem_mb=grows(700, 2),
    params:
        settings=settings("figures.style"),
        code=library_hash("plot_catalogue"),
    script:
        "../../scripts/plot_catalogue.py"


rule plot_dust_rounds:
    input:
        rounds=rules.iterate_dust.output.rounds,
    output:
        figure=figure(
            "dust_rounds_{catalogue}",
            "Parallaxes",
            "{catalogue}: convergence of the dust correction",
            "dust_rounds",
        ),
    log:
        f"{RESULTS}/logs/plot_dust_rounds/{{catalogue}}.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("figures.style"),
        code=library_hash("plot_dust_rounds"),
    script:
        "../../scripts/plot_dust_rounds.py"


TARGETS["denoise"] += for_catalogues(rules.plot_catalogue.output)
TARGETS["denoise"] += for_catalogues(rules.plot_dust_rounds.output, dust_map)
if "tgas" in CATALOGUES and (CATALOGUES["tgas"].paper or CATALOGUES["tgas"].prior):
    TARGETS["denoise"] += rules.plot_anderson.output
    COMPARISONS.append(rules.build_examples.output.comparisons)
