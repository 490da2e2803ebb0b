"""The convergence of the dust correction."""

from _job import Job

from firstrung.report.figures.dust import plot_convergence
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tables.read import read_table


def main(job: Job) -> None:
    use_style(job.settings["style"])
    rounds = read_table(job.input["rounds"])
    simulated = rounds.attrs["simulated"]
    save_figure(plot_convergence(rounds), job.output["figure"], simulated=simulated)
