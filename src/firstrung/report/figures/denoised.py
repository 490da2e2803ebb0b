"""One page on a de-noised catalogue."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from firstrung.report.figures.density import Limits
from firstrung.report.figures.parallax_diagrams import (
    DATA,
    Frame,
    absolute_mag,
    draw_prior,
    draw_stars,
)
from firstrung.report.figures.parallax_gains import draw_accuracy
from firstrung.report.figures.style import BLUE, PAGE, literal, new_figure
from firstrung.xd.mixture import Mixture


def plot_denoised(
    stars: pd.DataFrame, mixture: Mixture, scores: pd.DataFrame | None, name: str
) -> Figure:
    """The catalogue, its prior and its posteriors; and below them any `scores`."""
    heights = [3.6] if scores is None else [3.6, 2.7]
    figure = new_figure(PAGE, sum(heights))
    rows = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    bands = {n: literal(band) for n, band in stars.attrs.get("bands", {}).items()}
    frame = Frame(
        bands.get("colour", "colour").replace("-", " − "),
        f"absolute {bands.get('mag', 'magnitude')} (mag)",
        _span(stars["colour"]),
        _span(absolute_mag(stars["mag"], stars["parallax_mean"]))[::-1],
    )
    panels = rows[0].subplots(1, 3, sharey=True)
    for axes, title in zip(
        panels, ("Catalogue", "Prior", "Posterior means"), strict=True
    ):
        frame.apply(axes, title).label_outer()
    draw_stars(panels[0], stars, "parallax", DATA)
    draw_prior(panels[1], mixture, len(stars))
    draw_stars(panels[2], stars, "parallax_mean", BLUE)
    figure.suptitle(f"{literal(name)}: {len(stars):,} stars", size="medium")
    if scores is not None:
        draw_accuracy(rows[1], scores)
    return figure


def _span(values: ArrayLike) -> Limits:
    low, high = np.nanquantile(np.asarray(values), [0.001, 0.999])
    margin = 0.12 * (high - low) + 0.01
    return low - margin, high + margin
