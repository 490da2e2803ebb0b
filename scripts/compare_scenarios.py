"""The tip of each scenario, beside the baseline's."""

from _log import start_log

from firstrung.report.figures.scenarios import plot_scenarios
from firstrung.report.figures.style import save_figure, use_style
from firstrung.report.formats import write_text_table
from firstrung.report.tip_tables import scenario_table
from firstrung.tip.adopt import AdoptedTip
from firstrung.tip.calibration.result import Calibration

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    names, files = snakemake.params.names, snakemake.input
    tips = dict(zip(names["all"], map(AdoptedTip.load, files.adopted), strict=True))
    loaded = map(Calibration.load, files.calibrations)
    calibrations = dict(zip(names["calibrated"], loaded, strict=True))
    simulated = any(adopted.simulated for adopted in tips.values())
    table = scenario_table(tips, calibrations)
    figure = plot_scenarios(tips, calibrations)
    write_text_table(table, snakemake.output.table, simulated=simulated)
    save_figure(figure, snakemake.output.figure, simulated=simulated)
