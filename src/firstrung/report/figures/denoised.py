"""One page on a de-noised catalogue."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from numpy.typing import ArrayLike

from firstrung.report.figures.density import Limits
from firstrung.report.figures.parallax_diagrams import (
    DATA,
    Frame,
    absolute_mag,
    draw_stars,
)
from firstrung.report.figures.parallax_gains import draw_accuracy
from firstrung.report.figures.style import BLUE, GREY, PAGE, literal, new_figure


def plot_denoised(
    stars: pd.DataFrame, scores: pd.DataFrame | None, name: str
) -> Figure:
    """The catalogue, its posteriors and its distances; and below them any `scores`."""
    heights = [3.6] if scores is None else [3.6, 2.7]
    figure = new_figure(PAGE, sum(heights))
    rows = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    *diagrams, distances = rows[0].subplots(1, 3)
    draw_diagrams(diagrams, stars, "parallax_mean", "Posterior means")
    draw_distances(distances, stars)
    figure.suptitle(f"{literal(name)}: {len(stars):,} stars", size="medium")
    if scores is not None:
        draw_accuracy(rows[1], scores)
    return figure


def draw_diagrams(
    panels: Sequence[Axes], stars: pd.DataFrame, estimate: str, title: str
) -> None:
    """The colour-magnitude diagram from the catalogue, and from column `estimate`."""
    if (
        not {"mag", "colour"} <= set(stars)
        or (stars := stars.dropna(subset=["mag", "colour"])).empty
    ):
        for axes in panels:
            axes.set_axis_off()
        return
    bands = {n: literal(band) for n, band in stars.attrs.get("bands", {}).items()}
    frame = Frame(
        bands.get("colour", "colour").replace("-", " − "),
        f"absolute {bands.get('mag', 'magnitude')} (mag)",
        span(stars["colour"]),
        span(absolute_mag(stars["mag"], stars[estimate]))[::-1],
    )
    draw_stars(frame.apply(panels[0], "Catalogue"), stars, "parallax", DATA)
    draw_stars(frame.apply(panels[1], title), stars, estimate, BLUE)
    panels[1].set_ylabel("")
    panels[1].tick_params(labelleft=False)


def draw_distances(axes: Axes, stars: pd.DataFrame) -> None:
    """Posterior medians, beside one over the positive parallaxes."""
    medians = np.log10(stars["distance_q50"])
    inverted = 3 - np.log10(stars["parallax"][stars["parallax"] > 0])
    bins = np.linspace(*span(medians, 0.3), 61).tolist()
    axes.hist(inverted, bins, color=GREY, alpha=0.4, label="1 / parallax")
    axes.hist(medians, bins, color=BLUE, histtype="step", label="posterior")
    axes.set(xlim=(bins[0], bins[-1]), ylabel="Stars", yscale="log")
    logarithmic_labels(axes)
    legend_above(axes)


def legend_above(axes: Axes) -> None:
    """Two entries side by side, close enough to fit above a narrow panel."""
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        columnspacing=0.8,
        handlelength=1,
        borderaxespad=0,
    )


def logarithmic_labels(axes: Axes) -> None:
    """Label, in kpc, an x axis that holds log10 of distances in pc."""
    low, high = 10 ** (np.array(axes.get_xlim()) - 3)
    steps = (1,) if high > 300 * low else (1, 3) if high > 15 * low else (1, 2, 5)
    ticks = LogLocator(subs=steps).tick_values(low, high)
    ticks = [tick for tick in ticks if low <= tick <= high]
    axes.set_xticks(np.log10(ticks) + 3, [f"{tick:g}" for tick in ticks])
    axes.set_xlabel("Distance (kpc)")


def span(values: ArrayLike, least_margin: float = 0.01) -> Limits:
    low, high = np.nanquantile(np.asarray(values), [0.001, 0.999])
    margin = 0.12 * (high - low) + least_margin
    return low - margin, high + margin
