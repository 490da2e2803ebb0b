"""A galaxy's colour-magnitude diagram and luminosity function, with the paper's fit."""

from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from firstrung.report.figures.galaxy_stars import (
    band_labels,
    draw_pulls,
    draw_stars,
    has_colours,
    label_counts,
)
from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREY,
    PAGE,
    RED,
    literal,
    new_figure,
)
from firstrung.tip.galaxy.completeness import with_logistic_loss
from firstrung.tip.galaxy.counts import sobel_response
from firstrung.tip.galaxy.frame import frame_between
from firstrung.tip.galaxy.result import GalaxyFit
from firstrung.tip.galaxy.stars import Photometry


def plot_galaxy(photometry: Photometry, fit: GalaxyFit, title: str = "") -> Figure:
    """Diagram, counts, residuals and Sobel response, on one magnitude axis."""
    coloured = has_colours(photometry)
    widths = [3, 3, 1.1, 1.1] if coloured else [3, 1.1, 1.1]
    figure = new_figure(PAGE, 3.9)
    axes = figure.subplots(1, len(widths), sharey=True, width_ratios=widths)
    tip, (low, high) = fit["tip"], fit.window
    shown = low - 0.6, high + 0.8
    if coloured:
        draw_stars(axes[0], photometry, shown)
    _counts(axes[-3], axes[-2], photometry, fit)
    _sobel(axes[-1], photometry, shown)
    for panel in axes:
        panel.axhline(tip.value, color=RED, linewidth=0.8, linestyle="--")
        for span in ((shown[0], low), (high, shown[1])):
            panel.axhspan(*span, color=GREY, alpha=0.15, linewidth=0)
    axes[0].set(ylim=shown[::-1], ylabel=band_labels(photometry)[0])
    name = title or Path(photometry.source).name
    figure.suptitle(f"{literal(name)}:  {_estimates(fit)}", fontsize="medium")
    return figure


def plot_refusal(title: str, reason: str) -> Figure:
    figure = new_figure(PAGE, 1.2)
    figure.suptitle(
        fill(literal(f"{title} has no fit: {reason}"), 110), fontsize="medium"
    )
    return figure


def _estimates(fit: GalaxyFit) -> str:
    symbols = {"tip": "tip", "beta": "β", "alpha": "α", "gamma": "γ"}
    return ",  ".join(
        f"{symbol} = {fit[name].value:g} (fixed)"
        if fit[name].fixed
        else f"{symbol} = {fit[name].value:.3f} ± {fit[name].half_width or 0:.3f}"
        for name, symbol in symbols.items()
    )


def _counts(
    axes: Axes, residuals: Axes, photometry: Photometry, fit: GalaxyFit
) -> None:
    low, high = fit.window
    if loss := fit.inferred_completeness:
        photometry = with_logistic_loss(photometry, *loss)
    frame = frame_between(photometry, low, high, fit["tip"].value)
    inner, found, expected = frame.binned(fit.values)
    bins, width = len(found), inner[1] - inner[0]
    outer = low + width * np.arange(-round(1 / width), bins + round(1 / width) + 1)
    counts = np.histogram(photometry.mag, outer)[0]
    axes.stairs(counts, outer, orientation="horizontal", color=BLACK, label="Stars")

    fine = np.linspace(low, high, 400)
    curve = width * frame.stars_per_mag(fine, fit.values)
    axes.plot(curve, fine, color=RED, label="Fit")
    label_counts(axes, residuals, width)
    axes.set_xlim(max(0.7, curve.min() / 10), 1.6 * max(curve.max(), counts.max()))
    axes.legend(loc="upper right")
    pulls = (found - expected) / np.sqrt(expected)
    draw_pulls(residuals, pulls, inner[:-1] + width / 2)


def _sobel(axes: Axes, photometry: Photometry, shown: tuple[float, float]) -> None:
    mag, response = sobel_response(photometry.mag)
    inside = (mag > shown[0]) & (mag < shown[1])
    axes.plot(response[inside] / response[inside].max(), mag[inside], color=BLUE)
    axes.set(xlim=(0, 1.15), xticks=[0.5, 1], xlabel="Sobel")
