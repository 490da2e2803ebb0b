"""Each galaxy's colour-magnitude diagram and luminosity function, with its fit."""

from _log import start_log

from firstrung.errors import FitError
from firstrung.report.figures.galaxy import plot_galaxy, plot_refusal
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tip.galaxy.result import GalaxyFit
from firstrung.tip.galaxy.stars import prepare_photometry

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    for number, name in enumerate(snakemake.params.names):
        paths = snakemake.output[f"figure_{number}"]
        try:
            fit = GalaxyFit.load(snakemake.input.fits[number])
        except FitError as error:
            save_figure(plot_refusal(name, str(error)), paths, simulated=False)
            continue
        dust = {"extinction": fit.extinction, "reddening": fit.reddening}
        reading = snakemake.params.reading[number] | dust
        stars = prepare_photometry(*snakemake.input[f"tables_{number}"], **reading)
        save_figure(plot_galaxy(stars, fit, name), paths, simulated=fit.simulated)
