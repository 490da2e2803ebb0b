"""Each galaxy's colour-magnitude diagram and luminosity function, with its fit."""

from _job import Job

from firstrung.fitting.result import Fit
from firstrung.report.figures.galaxy import plot_galaxy
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tip.galaxy.stars import prepare_photometry


def main(job: Job) -> None:
    use_style(job.settings["style"])
    for number, name in enumerate(job.settings["names"]):
        tables, reading = job.input[f"tables_{number}"], job.settings["reading"][number]
        fit = Fit.load(job.input["fits"][number])
        figure = plot_galaxy(prepare_photometry(*tables, **reading), fit, name)
        save_figure(figure, job.output[f"figure_{number}"], simulated=fit.simulated)
