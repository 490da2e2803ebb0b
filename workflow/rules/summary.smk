# What ties the stages together: the scenarios' comparison, and the summary.


include: "../inputs/summary.smk"


report: "../report/workflow.rst"


rule compare_scenarios:
    """The adopted tip of each scenario, beside the baseline's."""
    input:
        adopted=[upstream(rules.adopt_tip)({"run": run}) for run in RUNS],
    output:
        table=table("scenario_tips", "Scenarios", "Table: the tip in each scenario"),
        figure=figure("scenarios", "Scenarios", "The tip in each scenario"),
    log:
        f"{RESULTS}/logs/compare_scenarios.log",
    conda:
        environment("plot")
    threads: 1
    resources:
        mem_mb=grows(400, 1),
        runtime=grows(5, 0.5),
    params:
        **script(
            "compare_scenarios",
            "figures.style",
            names=["baseline", *(Path(run).name for run in list(RUNS)[1:])],
        ),
    shell:
        "{params.command}"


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
        environment("fit")
    threads: 1
    resources:
        mem_mb=grows(300, 1),
        runtime=grows(5, 0.5),
    params:
        **script("write_summary", "name"),
    shell:
        "{params.command}"


TARGETS += rules.compare_scenarios.output if len(RUNS) > 1 else []
TARGETS += rules.write_summary.output
