"""A catalogue before and after de-noising, and its accuracy if it was scored."""

from _log import start_log

from firstrung.denoise.dereddening import read_denoised
from firstrung.report.figures.denoised import plot_denoised
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tables.read import read_table

NAMES = {"tgas": "TGAS × 2MASS", "hipparcos": "Hipparcos 2 (ESA; van Leeuwen 2007)"}


if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    name = snakemake.wildcards.catalogue
    stars = read_denoised(snakemake.input.posteriors, "distance_q50")
    scores = read_table(snakemake.input.scores) if snakemake.input.scores else None
    figure = plot_denoised(stars, scores, NAMES.get(name, name))
    simulated = bool(stars.attrs.get("simulated"))
    save_figure(figure, snakemake.output.figure, simulated=simulated)
