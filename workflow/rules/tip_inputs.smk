# The input functions of tip.smk.


def galaxy_models(run):
    return [f"galaxy_{name}" for name in galaxy_names(run)]


def adopted_models(run):
    """A fit's file name says what is fixed in it."""
    betas = setting(run, "tip.betas")
    listed = galaxy_models(run) if betas == "galaxies" else [f"beta_{b}" for b in betas]
    return [*dict.fromkeys(listed), "free"]


def galaxy_of_model(wildcards):
    kind, _, name = wildcards.model.partition("_")
    return of_run(f"galaxies/{name}.json")(wildcards) if kind == "galaxy" else []


def adopted_fits(wildcards):
    models = adopted_models(run_of(wildcards))
    return [of_run(f"tip/fits/{model}.json")(wildcards) for model in models]
