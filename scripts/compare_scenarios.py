"""The adopted tip of each scenario, beside the baseline's."""

from _log import start_log

from firstrung.report.figures.scenarios import plot_scenarios
from firstrung.report.figures.style import save_figure, use_style
from firstrung.report.formats import write_text_table
from firstrung.report.tip_tables import scenario_table
from firstrung.tip.adopt import AdoptedTip

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    loaded = map(AdoptedTip.load, snakemake.input.adopted)
    tips = dict(zip(snakemake.params.names, loaded, strict=True))
    simulated = any(adopted.simulated for adopted in tips.values())
    write_text_table(scenario_table(tips), snakemake.output.table, simulated=simulated)
    save_figure(plot_scenarios(tips), snakemake.output.figure, simulated=simulated)
