"""Figures 3 to 6 of Li et al. 2022."""

from pathlib import Path

from _log import start_log

from firstrung.report.figures.giants import plot_histograms, plot_selection
from firstrung.report.figures.style import save_figure, use_style
from firstrung.report.figures.tip_fits import plot_absolute_magnitudes, plot_literature
from firstrung.report.tip_tables import own_calibrations
from firstrung.tip.adopt import AdoptedTip
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.field.giants import load_giants
from firstrung.tip.field.result import FieldFit

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    extra = ("g_mag", "bp_rp", "colour", "extinction")
    giants = load_giants(snakemake.input.giants, optional=extra)
    adopted = AdoptedTip.load(snakemake.input.adopted)
    path = snakemake.input.get("calibration")
    own = own_calibrations(adopted, Calibration.load(path) if path else None)

    adopted_paths = (
        p for p in snakemake.input.fits if Path(p).stem in snakemake.params.models
    )
    fits = sorted(map(FieldFit.load, adopted_paths), key=lambda fit: fit["beta"].value)
    held = [fit for fit in fits if fit["beta"].fixed] or fits
    extremes = [held[0], held[-1]] if len(held) > 1 else held
    figures = {
        "selection": plot_selection(giants.stars, giants.selection, adopted.tip),
        "histograms": plot_histograms(giants.stars),
        "absolute": plot_absolute_magnitudes(giants, extremes),
        "literature": plot_literature(own),
    }
    for name, figure in figures.items():
        save_figure(figure, snakemake.output[name], simulated=giants.simulated)
