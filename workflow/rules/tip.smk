# The paper's recipe: one fit for each β and one with β free, then the adopted tip.


include: "../inputs/tip.smk"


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
        environment("fit")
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


rule adopt_tip:
    """The midpoint and half-range of the fits."""
    input:
        fits=adopted_fits,
    output:
        adopted="results/{run}/tip/adopted.json",
    log:
        "results/{run}/logs/adopt_tip.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(300, 1),
        runtime=grows(5, 0.5),
    params:
        **script("adopt_tip"),
    shell:
        "{params.command}"
