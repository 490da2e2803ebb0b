# What ties the stages together: the scenarios' comparison, and the summary.


include: "report_helpers.smk"


report: "../report/workflow.rst"


SCENARIOS = {run: Path(run).name for run in RUNS if run != BASELINE}
RUN_NAMES = {BASELINE: "baseline"} | SCENARIOS
TO_CALIBRATE = {scenario.name for scenario in SETTINGS.scenarios if scenario.calibrate}
CALIBRATED = {run: name for run, name in SCENARIOS.items() if name in TO_CALIBRATE}
if CALIBRATED and CALIBRATION.enabled:
    CALIBRATED[BASELINE] = "baseline"


rule compare_scenarios:
    """The tip of each scenario, beside the baseline's."""
    input:
        adopted=[of_run("tip/adopted.json")({"run": run}) for run in RUNS],
        calibrations=expand("results/{run}/tip/calibration.json", run=CALIBRATED),
    output:
        table=table("scenario_tips", "Scenarios", "Table: the tip in each scenario"),
        figure=figure("scenarios", "Scenarios", "The tip in each scenario"),
    log:
        f"{RESULTS}/logs/compare_scenarios.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("figures.style"),
        names={"all": [*RUN_NAMES.values()], "calibrated": [*CALIBRATED.values()]},
        code=library_hash("compare_scenarios"),
    script:
        "../../scripts/compare_scenarios.py"


rule write_summary:
    """Every result beside its published or true value."""
    input:
        comparisons=COMPARISONS,
    output:
        table=reported(f"{RESULTS}/summary.csv", "Summary", "All results"),
        text=f"{RESULTS}/summary.md",
    log:
        f"{RESULTS}/logs/write_summary.log",
    conda:
        "../../envs/fit.yaml"
    params:
        settings=settings("name"),
        code=library_hash("write_summary"),
    script:
        "../../scripts/write_summary.py"


if SCENARIOS:
    TARGETS["tip"] += rules.compare_scenarios.output
