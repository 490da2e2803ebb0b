# The paper's recipe: one fit for each β and one with β free, then the adopted tip.


def galaxy_models(run):
    return [f"galaxy_{name}" for name in galaxy_names(run)]


def adopted_models(run):
    """A fit's file name says what is fixed in it."""
    betas = setting(run, "tip.betas")
    listed = galaxy_models(run) if betas == "galaxies" else [f"beta_{b}" for b in betas]
    return [*dict.fromkeys(listed), "free"]


@depends_on(rules.fit_galaxy)
def galaxy_of_model(wildcards):
    kind, _, name = wildcards.model.partition("_")
    fit = upstream(rules.fit_galaxy, "fit", galaxy=name)
    return fit(wildcards) if kind == "galaxy" else []


rule fit_field:
    """Fit the giants with one β, a galaxy's shape, or β free."""
    input:
        giants=upstream(rules.select_giants, "giants"),
        galaxy=galaxy_of_model,
    output:
        fit="results/{run}/tip/fits/{model}.json",
    log:
        "results/{run}/logs/fit_field/{model}.log",
    conda:
        "../../envs/fit.yaml"
    threads: 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(5, 0.5),
    params:
        **script(
            "fit_field", "tip.alpha", "tip.gamma", "tip.density", "tip.parallax_offset"
        ),
    shell:
        "{params.command}"


@depends_on(rules.fit_field, "tip.betas", "galaxies")
def adopted_fits(wildcards):
    models = adopted_models(run_of(wildcards))
    return [upstream(rules.fit_field, model=model)(wildcards) for model in models]


rule adopt_tip:
    """The midpoint and half-range of the fits."""
    input:
        fits=adopted_fits,
    output:
        adopted="results/{run}/tip/adopted.json",
    log:
        "results/{run}/logs/adopt_tip.log",
    conda:
        "../../envs/fit.yaml"
    threads: 1
    resources:
        mem_mb=grows(300, 1),
        runtime=grows(5, 0.5),
    params:
        **script("adopt_tip"),
    shell:
        "{params.command}"
