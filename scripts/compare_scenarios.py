"""The adopted tip of each scenario, beside the baseline's."""

from _job import Job

from firstrung.report.figures.scenarios import plot_scenarios
from firstrung.report.figures.style import save_figure, use_style
from firstrung.report.formats import write_text_table
from firstrung.report.tip_tables import scenario_table
from firstrung.tip.adopt import AdoptedTip


def main(job: Job) -> None:
    use_style(job.settings["style"])
    loaded = map(AdoptedTip.load, job.input["adopted"])
    tips = dict(zip(job.settings["names"], loaded, strict=True))
    simulated = any(adopted.simulated for adopted in tips.values())
    write_text_table(scenario_table(tips), job.output["table"], simulated=simulated)
    save_figure(plot_scenarios(tips), job.output["figure"], simulated=simulated)
