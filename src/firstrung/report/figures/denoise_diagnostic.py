"""One page that says whether to believe a de-noising run."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from firstrung.denoise.dereddening import dereddened
from firstrung.denoise.pipeline import Denoised
from firstrung.denoise.screening import FAILED_CHECK, column
from firstrung.report.figures.denoised import (
    draw_diagrams,
    draw_distances,
    legend_above,
    logarithmic_labels,
    span,
)
from firstrung.report.figures.density import draw_density
from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREY,
    PAGE,
    RED,
    literal,
    new_figure,
)


def plot_diagnostic(result: Denoised, title: str) -> Figure:
    """The diagram before and after, the distances, their precision, and two checks."""
    stars = dereddened(result.stars.dropna(subset=["parallax_mean"]))
    measured = stars["parallax"] - column(stars, "zero_point", 0)
    stars = stars.assign(
        parallax=measured, **{n: column(stars, n) for n in ("mag", "colour")}
    )
    figure = new_figure(PAGE, 6.2)
    counts = ", ".join(
        f"{count:,} {flag.replace('_', ' ') or 'with no flag'}"
        for flag, count in sorted(result.flags.items())
    )
    figure.suptitle(f"{literal(title)}: {counts}", size="medium", wrap=True)
    if len(stars):
        top, bottom = figure.subfigures(2, squeeze=False, height_ratios=[4, 3])[:, 0]
        *diagrams, distances = top.subplots(1, 3)
        draw_diagrams(diagrams, stars, "parallax_q50", "Posterior medians")
        draw_distances(distances, stars)
        precision, *checks = bottom.subplots(1, 3)
        _precision(precision, stars)
        bands = stars.attrs.get("bands", {})
        for axes, name in zip(checks, ("mag", "colour"), strict=True):
            _means(
                axes, stars.dropna(subset=name), name, literal(bands.get(name, name))
            )
    return figure


def _precision(axes: Axes, stars: pd.DataFrame) -> None:
    low, middle, high = (np.log10(stars[f"distance_q{n}"]) for n in (16, 50, 84))
    width = 2.5 * (high - low)
    axes.set(xlim=span(middle), ylim=(0, span(width)[1]))
    draw_density(axes, middle, width, BLUE)
    logarithmic_labels(axes)
    axes.set(ylabel="Error of the modulus (mag)", title="Precision")


def _means(axes: Axes, stars: pd.DataFrame, name: str, label: str) -> None:
    """In each bin the two must agree, unless the table was cut on parallax."""
    if stars.empty:
        axes.set_axis_off()
        return
    count = min(16, 1 + len(stars) // 50)
    bins = np.ceil(count * stars[name].rank(method="first", pct=True))
    shifts = (stars["parallax_mean"] - stars["parallax"]).groupby(bins)
    places = stars[name].groupby(bins).median()
    failed = (stars["flag"] == FAILED_CHECK).groupby(bins).mean() > 0.5
    for chosen, colour, text in (
        (~failed, BLACK, "mean shift"),
        (failed, RED, "failed"),
    ):
        if chosen.any():
            points = places[chosen], shifts.mean()[chosen], shifts.sem()[chosen]
            axes.errorbar(*points, fmt=".", color=colour, lw=0.8, label=text)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.set(xlabel=label, ylabel="Posterior mean − parallax (mas)")
    legend_above(axes)
