"""The one page that says whether to believe a fit of field giants."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure

from firstrung.report.figures.giants import draw_selection
from firstrung.report.figures.style import BLUE, literal, new_figure
from firstrung.report.figures.tip_checks import draw_residuals, quantities_in
from firstrung.report.figures.tip_fits import draw_absolute_magnitudes, draw_profiles
from firstrung.tip.field.giants import Giants
from firstrung.tip.field.result import FieldFit


def plot_tip_diagnostic(
    giants: Giants, fit: FieldFit, profile: pd.DataFrame, bins: pd.DataFrame | None
) -> Figure:
    """`profile` is from `tip_profile`, and `bins` from `goodness_of_fit`."""
    text = "\n".join(textwrap.fill(line, 110) for line in str(fit).splitlines())
    heights = [5.8, 1.9, max(2.3, 0.135 * (3 + text.count("\n")))]
    figure = new_figure(8.3, sum(heights))
    rows = figure.add_gridspec(3, 1, height_ratios=heights)
    top, middle, bottom = (figure.add_subfigure(rows[row]) for row in range(3))
    (sample, counts), (likelihood, spare) = top.subplots(2, 2)
    draw_selection(sample, giants.stars, giants.selection, fit["tip"].value)
    draw_absolute_magnitudes(counts, giants, fit)
    draw_profiles(likelihood, {f"{fit.density} density": profile})
    for name in ("alpha", "beta", "gamma"):
        line = "--" if fit[name].fixed else "-"
        spare.plot(profile["tip"], profile[name], line, label=rf"$\{name}$")
    spare.set(xlabel=likelihood.get_xlabel(), ylabel="Best shape for that tip")
    spare.legend()
    if bins is not None:
        shown = quantities_in(bins)
        panels = middle.subplots(1, len(shown), sharey=True)
        for axes, quantity in zip(panels, shown, strict=True):
            draw_residuals(axes, bins, quantity, BLUE)
            axes.set_title(axes.get_lines()[0].get_label())
        panels[0].set_ylabel(r"Residual ($\sigma$)")
    bottom.text(0.05, 0.97, literal(text), family="monospace", size=8, va="top")
    return figure
