# Figures, tables and the page of both recipes for the tip.

TIP_MODELS = dict.fromkeys([*galaxy_models(BASELINE), *adopted_models(BASELINE)])
TIP_TEMPLATE = given(ROOT / "workflow" / "report" / "tip.html.j2")
TIP_RESULTS = {
    "giants": f"{RESULTS}/sample/giants.parquet",
    "fits": expand(rules.fit_field.output.fit, run=BASELINE, model=TIP_MODELS),
    "adopted": f"{RESULTS}/tip/adopted.json",
}
if CALIBRATION.enabled:
    TIP_RESULTS["calibration"] = rules.calibrate_tip.output.calibration
    TIP_RESULTS["recovery"] = rules.summarise_mocks.output.recovery


rule plot_tip:
    """Figures 3 to 6 of Li et al. 2022."""
    input:
        **TIP_RESULTS,
    output:
        selection=figure("li_3_selection", "TRGB", "Figure 3: the sample"),
        histograms=figure("li_4_histograms", "TRGB", "Figure 4: histograms"),
        absolute=figure("li_5_absolute_magnitudes", "TRGB", "Figure 5: luminosities"),
        literature=figure("li_6_calibrations", "TRGB", "Figure 6: calibrations"),
    log:
        f"{RESULTS}/logs/plot_tip.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("figures.style"),
        models=adopted_models(BASELINE),
        code=library_hash("plot_tip"),
    script:
        "../../scripts/plot_tip.py"


rule tabulate_tip:
    """Tables 1 to 4 of Li et al. 2022, and the tip's lines of the summary."""
    input:
        **TIP_RESULTS,
        bins=rules.check_goodness.output.bins,
        galaxies=expand(
            rules.fit_galaxy.output.fit, run=BASELINE, galaxy=galaxy_names(BASELINE)
        ),
    output:
        sample=table("li_1_sample", "TRGB", "Table 1: the stars"),
        errors=table("li_2_errors", "TRGB", "Table 2: errors and forecast"),
        betas=table("li_3_betas", "TRGB", "Table 3: the tip for each β"),
        literature=table("li_4_calibrations", "TRGB", "Table 4: calibrations"),
        comparisons=f"{RESULTS}/tip/comparisons.csv",
    log:
        f"{RESULTS}/logs/tabulate_tip.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("giants.source"),
        code=library_hash("tabulate_tip"),
    script:
        "../../scripts/tabulate_tip.py"


rule plot_calibration:
    """The checks behind the calibration's error bar."""
    input:
        **rules.calibrate_tip.output,
        **rules.summarise_mocks.output,
        **rules.profile_tip.output,
        free=f"{RESULTS}/tip/fits/free.json",
        bins=rules.check_goodness.output.bins,
        mocks=MOCK_SHARDS,
    output:
        budget=figure("tip_budget", "TRGB error bar", "Error budget"),
        profiles=figure("tip_profiles", "TRGB error bar", "Profile likelihoods"),
        goodness=figure("tip_goodness", "TRGB error bar", "Goodness of fit"),
        pulls=figure("tip_pulls", "TRGB error bar", "Injection and recovery"),
        posterior=figure("tip_posterior", "TRGB error bar", "Posterior"),
    log:
        f"{RESULTS}/logs/plot_calibration.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("figures.style"),
        code=library_hash("plot_calibration"),
    script:
        "../../scripts/plot_calibration.py"


PAGE_FIGURES = [
    *dict(rules.plot_calibration.output).values(),
    rules.plot_tip.output.literature,
]


rule write_tip_page:
    """One page: the tip with its whole budget, beside the published values."""
    input:
        **TIP_RESULTS,
        template=TIP_TEMPLATE,
        bins=rules.check_goodness.output.bins,
        figures=[png for png, *_ in PAGE_FIGURES],
    output:
        page=reported(f"{RESULTS}/tip.html", "Summary", "The tip, on one page"),
        budget=table("tip_budget_lines", "TRGB error bar", "Table: error budget"),
        recovery=table("tip_recovery", "TRGB error bar", "Table: mocks"),
    log:
        f"{RESULTS}/logs/write_tip_page.log",
    conda:
        "../../envs/plot.yaml"
    params:
        settings=settings("giants.source"),
        content=content_of(TIP_TEMPLATE),
        code=library_hash("write_tip_page"),
    script:
        "../../scripts/write_tip_page.py"


if GIANTS_ARE_ON:
    TARGETS["tip"] += [*rules.plot_tip.output, *rules.tabulate_tip.output]
    COMPARISONS.insert(0, rules.tabulate_tip.output.comparisons)
if GIANTS_ARE_ON and CALIBRATION.enabled:
    TARGETS["tip"] += [*rules.plot_calibration.output, *rules.write_tip_page.output]
