"""A catalogue before and after de-noising, and its accuracy if it was scored."""

from _job import Job

from firstrung.denoise.dust.dereddening import read_denoised
from firstrung.denoise.prior.stored import read_prior
from firstrung.report.figures.denoised import plot_denoised
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tables.read import read_table

NAMES = {"tgas": "TGAS × 2MASS", "hipparcos": "Hipparcos 2 (ESA; van Leeuwen 2007)"}


def main(job: Job) -> None:
    use_style(job.settings["style"])
    name = job.wildcards["catalogue"]
    stars = read_denoised(job.input["posteriors"])
    mixture = read_prior(job.input["prior"]).mixture
    scores = read_table(job.input["scores"]) if job.input["scores"] else None
    figure = plot_denoised(stars, mixture, scores, NAMES.get(name, name))
    simulated = bool(stars.attrs.get("simulated"))
    save_figure(figure, job.output["figure"], simulated=simulated)
