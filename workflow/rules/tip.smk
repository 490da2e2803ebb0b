# The paper's recipe: one fit for each β and one with β free, then the adopted tip.


include: "tip_inputs.smk"


rule fit_field:
    """Fit the giants with one β, a galaxy's shape, or β free."""
    input:
        giants=of_run("sample/giants.parquet"),
        galaxy=galaxy_of_model,
    output:
        fit="results/{run}/tip/fits/{model}.json",
    log:
        "results/{run}/logs/fit_field/{model}.log",
    conda:
        "../../envs/fit.yaml"
    params:
        settings=settings(
            "tip.alpha", "tip.gamma", "tip.density", "tip.parallax_offset"
        ),
        code=library_hash("fit_field"),
    script:
        "../../scripts/fit_field.py"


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
    params:
        code=library_hash("adopt_tip"),
    script:
        "../../scripts/adopt_tip.py"
