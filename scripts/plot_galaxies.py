"""Each galaxy's colour-magnitude diagram and luminosity function, with its fit."""

from _log import start_log

from firstrung.report.figures.galaxy import plot_galaxy
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tip.galaxy.stars import prepare_photometry
from firstrung.tip.result import GalaxyFit

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    for number, name in enumerate(snakemake.params.names):
        tables, reading = (
            snakemake.input[f"tables_{number}"],
            snakemake.params.reading[number],
        )
        fit = GalaxyFit.load(snakemake.input.fits[number])
        figure = plot_galaxy(prepare_photometry(*tables, **reading), fit, name)
        save_figure(
            figure, snakemake.output[f"figure_{number}"], simulated=fit.simulated
        )
