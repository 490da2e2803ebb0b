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
MOCK_SHARDS = [f"{RESULTS}/tip/mocks/{n}.parquet" for n in range(RECOVERY.shards)]


rule compare_densities:
    """Fit each density law, and keep the best."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
        shapes=expand(
            rules.fit_galaxy.output.shape, run=BASELINE, galaxy=SHAPE_GALAXIES
        ),
    output:
        laws=expand(f"{RESULTS}/tip/densities/{{law}}.json", law=CALIBRATION.densities),
        best=f"{RESULTS}/tip/best_fit.json",
    log:
        f"{RESULTS}/logs/compare_densities.log",
    conda:
        "../../envs/fit.yaml"
    params:
        settings=settings(
            "tip.calibration.densities",
            "tip.calibration.shape_prior",
            "tip.parallax_offset",
        ),
        code=library_hash("compare_densities"),
    script:
        "../../scripts/compare_densities.py"


rule recover_mocks:
    """One share of the injection-and-recovery experiments."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
        best=rules.compare_densities.output.best,
    output:
        mocks=f"{RESULTS}/tip/mocks/{{shard}}.parquet",
    log:
        f"{RESULTS}/logs/recover_mocks/{{shard}}.log",
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=grows(600 + (RECOVERY.stars or 0) / 400, 20),
        runtime=grows(
            10 + SHARD_MINUTES * max(1, (RECOVERY.stars or 0) / 8000), SHARD_MINUTES
        ),
    params:
        settings=settings("seed", "tip.calibration.recovery"),
        code=library_hash("recover_mocks"),
    script:
        "../../scripts/recover_mocks.py"


rule build_budget:
    """Summarise the mocks, calibrate the interval, and refit for each error."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
        best=rules.compare_densities.output.best,
        laws=rules.compare_densities.output.laws,
        mocks=MOCK_SHARDS,
    output:
        recovery=f"{RESULTS}/tip/recovery.csv",
        calibration=f"{RESULTS}/tip/calibration.json",
    log:
        f"{RESULTS}/logs/build_budget.log",
    conda:
        "../../envs/fit.yaml"
    params:
        settings=settings("tip.calibration.budget"),
        code=library_hash("build_budget"),
    script:
        "../../scripts/build_budget.py"


rule check_goodness:
    """Goodness of fit of the paper's model and of the calibration's."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
        free=f"{RESULTS}/tip/fits/free.json",
        best=rules.compare_densities.output.best,
    output:
        bins=f"{RESULTS}/tip/goodness.csv",
    log:
        f"{RESULTS}/logs/check_goodness.log",
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=grows(600, 20 + CALIBRATION.goodness_mocks / 10),
        runtime=grows(10 + GOODNESS_MINUTES, GOODNESS_MINUTES),
    params:
        settings=settings("seed", "tip.calibration.goodness_mocks"),
        code=library_hash("check_goodness"),
    script:
        "../../scripts/check_goodness.py"


rule profile_tip:
    """Profile likelihoods of the tip, and of the tip and β."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
        free=f"{RESULTS}/tip/fits/free.json",
        best=rules.compare_densities.output.best,
    output:
        profiles=f"{RESULTS}/tip/profiles.csv",
        plane=f"{RESULTS}/tip/profile_tip_beta.csv",
    log:
        f"{RESULTS}/logs/profile_tip.log",
    conda:
        "../../envs/fit.yaml"
    params:
        code=library_hash("profile_tip"),
    script:
        "../../scripts/profile_tip.py"


rule sample_posterior:
    """The calibration's posterior, by emcee."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
        best=rules.compare_densities.output.best,
    output:
        samples=f"{RESULTS}/tip/posterior.parquet",
    log:
        f"{RESULTS}/logs/sample_posterior.log",
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=grows(600 + CHAIN.walkers * CHAIN.max_steps / 2000, 20),
        runtime=grows(10 + CHAIN_MINUTES, CHAIN_MINUTES),
    params:
        settings=settings("seed", "tip.calibration.posterior"),
        code=library_hash("sample_posterior"),
    script:
        "../../scripts/sample_posterior.py"
