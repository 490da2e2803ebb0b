# This project's recipe: the shape under a prior, the best density law, and the checks
# and refits behind the error bar.

CALIBRATION = SETTINGS.tip.calibration
SHAPE_GALAXIES = [] if CALIBRATION.shape_prior == "none" else galaxy_names(BASELINE)

# Run times allow 3 s for a fit and 20 ms for a likelihood, for each MB of giants (about
# 8,000 stars). A shard has a share of the mocks of each of up to six experiments.
RECOVERY, CHAIN = CALIBRATION.recovery, CALIBRATION.posterior
SHARD_MINUTES = 3 / 60 * (5 * RECOVERY.mocks + RECOVERY.own_mocks) / RECOVERY.shards
GOODNESS_MINUTES = 3 / 60 * 2 * CALIBRATION.goodness_mocks
CHAIN_MINUTES = 0.02 / 60 * CHAIN.walkers * CHAIN.max_steps


rule compare_densities:
    """Fit each density law, and keep the best."""
    input:
        giants=upstream(rules.select_giants, "giants"),
        shapes=expand(
            rules.fit_galaxy.output.shape, run=BASELINE, galaxy=SHAPE_GALAXIES
        ),
    output:
        laws=expand(f"{RESULTS}/tip/densities/{{law}}.json", law=CALIBRATION.densities),
        best=f"{RESULTS}/tip/best_fit.json",
    log:
        f"{RESULTS}/logs/compare_densities.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(5, 0.5),
    params:
        **script(
            "compare_densities",
            "tip.calibration.densities",
            "tip.calibration.shape_prior",
            "tip.parallax_offset",
        ),
    shell:
        "{params.command}"


rule recover_mocks:
    """One share of the injection-and-recovery experiments."""
    input:
        giants=upstream(rules.select_giants, "giants"),
        best=rules.compare_densities.output.best,
    output:
        mocks=f"{RESULTS}/tip/mocks/{{shard}}.parquet",
    log:
        f"{RESULTS}/logs/recover_mocks/{{shard}}.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(600 + (RECOVERY.stars or 0) / 400, 20),
        runtime=grows(
            10 + SHARD_MINUTES * max(1, (RECOVERY.stars or 0) / 8000), SHARD_MINUTES
        ),
    params:
        **script("recover_mocks", "seed", "tip.calibration.recovery"),
    shell:
        "{params.command}"


rule build_budget:
    """Summarise the mocks, calibrate the interval, and refit for each error."""
    input:
        giants=upstream(rules.select_giants, "giants"),
        best=rules.compare_densities.output.best,
        laws=rules.compare_densities.output.laws,
        mocks=expand(
            rules.recover_mocks.output.mocks, shard=range(CALIBRATION.recovery.shards)
        ),
    output:
        recovery=f"{RESULTS}/tip/recovery.csv",
        calibration=f"{RESULTS}/tip/calibration.json",
    log:
        f"{RESULTS}/logs/build_budget.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(10, 10),
    params:
        **script("build_budget", "tip.calibration.budget"),
    shell:
        "{params.command}"


rule check_goodness:
    """Goodness of fit of the paper's model and of the calibration's."""
    input:
        giants=upstream(rules.select_giants, "giants"),
        free=upstream(rules.fit_field, model="free"),
        best=rules.compare_densities.output.best,
    output:
        bins=f"{RESULTS}/tip/goodness.csv",
    log:
        f"{RESULTS}/logs/check_goodness.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(600, 20 + CALIBRATION.goodness_mocks / 10),
        runtime=grows(10 + GOODNESS_MINUTES, GOODNESS_MINUTES),
    params:
        **script("check_goodness", "seed", "tip.calibration.goodness_mocks"),
    shell:
        "{params.command}"


rule profile_tip:
    """Profile likelihoods of the tip, and of the tip and β."""
    input:
        giants=upstream(rules.select_giants, "giants"),
        free=upstream(rules.fit_field, model="free"),
        best=rules.compare_densities.output.best,
    output:
        profiles=f"{RESULTS}/tip/profiles.csv",
        plane=f"{RESULTS}/tip/profile_tip_beta.csv",
    log:
        f"{RESULTS}/logs/profile_tip.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(10, 10),
    params:
        **script("profile_tip"),
    shell:
        "{params.command}"


rule sample_posterior:
    """The calibration's posterior, by emcee."""
    input:
        giants=upstream(rules.select_giants, "giants"),
        best=rules.compare_densities.output.best,
    output:
        samples=f"{RESULTS}/tip/posterior.parquet",
    log:
        f"{RESULTS}/logs/sample_posterior.log",
    conda:
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(600 + CHAIN.walkers * CHAIN.max_steps / 2000, 20),
        runtime=grows(10 + CHAIN_MINUTES, CHAIN_MINUTES),
    params:
        **script("sample_posterior", "seed", "tip.calibration.posterior"),
    shell:
        "{params.command}"
