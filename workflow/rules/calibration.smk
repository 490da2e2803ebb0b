# The calibration, which is one posterior of the two populations' model, and the checks
# of both models.

CALIBRATION = SETTINGS.tip.calibration

# Run times allow 3 s for a fit, for each MB of giants (about 8,000 stars). A shard has
# a share of each experiment's mocks, which come to under 5 times `recovery.mocks`.
RECOVERY = CALIBRATION.recovery
SHARD_MINUTES = 3 / 60 * 5 * RECOVERY.mocks / RECOVERY.shards
GOODNESS_MINUTES = 3 / 60 * 2 * CALIBRATION.goodness_mocks
MOCK_SHARDS = [f"{RESULTS}/tip/mocks/{n}.parquet" for n in range(RECOVERY.shards)]


rule calibrate_tip:
    """The tip's posterior, and each prior's part of its error."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
    output:
        calibration=f"{RESULTS}/tip/calibration.json",
    log:
        f"{RESULTS}/logs/calibrate_tip.log",
    priority: FIRST
    conda:
        "../../envs/fit.yaml"
    params:
        settings=settings(
            "tip.calibration.priors",
            "tip.calibration.colour_range",
            "tip.parallax_offset",
            "giants.source",
            "giants.residual_offset",
        ),
        code=library_hash("calibrate_tip"),
    script:
        "../../scripts/calibrate_tip.py"


use rule calibrate_tip as calibrate_scenario with:
    input:
        giants=of_run("sample/giants.parquet"),
    output:
        calibration="results/{run}/tip/calibration.json",
    log:
        "results/{run}/logs/calibrate_tip.log",


rule check_goodness:
    """Goodness of fit of the paper's model, and of the calibration's if that is on."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
        free=f"{RESULTS}/tip/fits/free.json",
        calibration=(
            rules.calibrate_tip.output.calibration if CALIBRATION.enabled else []
        ),
    output:
        bins=f"{RESULTS}/tip/goodness.csv",
    log:
        f"{RESULTS}/logs/check_goodness.log",
    priority: FIRST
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


rule recover_mocks:
    """One share of the injection-and-recovery experiments on the paper's model."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
    output:
        mocks=f"{RESULTS}/tip/mocks/{{shard}}.parquet",
    log:
        f"{RESULTS}/logs/recover_mocks/{{shard}}.log",
    priority: FIRST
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


rule summarise_mocks:
    """Bias, pulls and coverage of each experiment."""
    input:
        mocks=MOCK_SHARDS,
    output:
        recovery=f"{RESULTS}/tip/recovery.csv",
    log:
        f"{RESULTS}/logs/summarise_mocks.log",
    conda:
        "../../envs/fit.yaml"
    params:
        code=library_hash("summarise_mocks"),
    script:
        "../../scripts/summarise_mocks.py"


rule profile_tip:
    """Profile likelihoods in the paper's model: of the tip, and of the tip and β."""
    input:
        giants=f"{RESULTS}/sample/giants.parquet",
        free=f"{RESULTS}/tip/fits/free.json",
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
