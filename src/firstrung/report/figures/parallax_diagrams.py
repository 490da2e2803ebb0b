"""Colour-magnitude diagrams: Anderson et al. (2018), Figures 2, 4, 6, 11 and 12.

`stars` is a table of posteriors whose `mag` and `colour` are dereddened.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from firstrung.report.figures.density import (
    Limits,
    draw_bars,
    draw_contours,
    draw_density,
)
from firstrung.report.figures.style import BLACK, BLUE, GREEN, PAGE, RED, new_figure
from firstrung.xd.mixture import Mixture

DATA = "#555555"
MOST_DRAWS = 1_400_000

# Where each feature lies in (J - Ks, M_J), and where its label goes.
FEATURES = {
    "upper main\nsequence": ((0.03, 0.3), (-0.03, -3.3)),
    "turn-off": ((0.29, 2.2), (0.02, 4.0)),
    "lower main sequence": ((0.60, 4.85), (0.25, 5.7)),
    "binary sequence": ((0.62, 4.15), (0.98, 3.6)),
    "subgiants": ((0.46, 1.85), (0.90, 2.0)),
    "red clump": ((0.62, -1.0), (0.37, -2.2)),
    "red giant branch": ((0.88, -2.7), (1.05, -0.9)),
}


@dataclass(frozen=True)
class Frame:
    """The labels and limits of a diagram."""

    colour: str
    mag: str
    colour_limits: Limits
    mag_limits: Limits

    def apply(self, axes: Axes, title: str = "") -> Axes:
        axes.set(xlim=self.colour_limits, ylim=self.mag_limits, title=title)
        axes.set(xlabel=self.colour, ylabel=self.mag)
        return axes

    def panels(self, *titles: str) -> tuple[Figure, list[Axes]]:
        figure = new_figure(PAGE, 4.0)
        row = figure.subplots(1, len(titles), sharey=True)
        for axes, title in zip(row, titles, strict=True):
            self.apply(axes, title).label_outer()
        return figure, list(row)


TWO_MASS = Frame("$(J-K_s)^c$", "$M_J^c$", (-0.25, 1.3), (6.5, -6))


def absolute_mag(mag: ArrayLike, parallax: ArrayLike) -> np.ndarray:
    """A parallax (mas) that is not positive comes out far above any diagram."""
    return np.asarray(mag) + 5 * np.log10(np.maximum(parallax, 1e-9)) - 10


def draw_stars(axes: Axes, stars: pd.DataFrame, parallax: str, colour: str) -> None:
    points = stars["colour"], absolute_mag(stars["mag"], stars[parallax])
    draw_density(axes, *points, colour)
    draw_contours(axes, *points)


def draw_prior(axes: Axes, mixture: Mixture, n_draws: int) -> None:
    draws = mixture.sample(min(n_draws, MOST_DRAWS))
    draw_density(axes, draws[:, 0], absolute_mag(0, draws[:, -1]), GREEN)


def plot_catalogue_diagram(stars: pd.DataFrame, few: pd.DataFrame) -> Figure:
    figure, (left, right) = TWO_MASS.panels(
        f"Catalogue: {len(stars):,} stars", f"{len(few):,} stars, ±1σ"
    )
    draw_stars(left, stars, "parallax", DATA)
    _draw_errors(right, few, "parallax", "parallax_error", BLACK)
    return figure


def plot_prior(mixture: Mixture, n_draws: int) -> Figure:
    figure, (left, right) = TWO_MASS.panels(
        f"Prior: {min(n_draws, MOST_DRAWS):,} draws",
        f"Its {len(mixture)} components, 1σ",
    )
    draw_prior(left, mixture, n_draws)
    plane = mixture.marginal([0, mixture.dimension - 1])
    angle = np.linspace(0, 2 * np.pi, 120)
    rings = np.linalg.cholesky(plane.covariances) @ [np.cos(angle), np.sin(angle)]
    rings += plane.means[..., None]
    rings[:, 1] = absolute_mag(0, rings[:, 1])
    strength = 0.25 + 0.75 * np.sqrt(plane.weights / plane.weights.max())
    colours = [to_rgba(GREEN, alpha) for alpha in np.minimum(strength, 1)]
    outlines = LineCollection(list(rings.mT), colors=colours, linewidths=0.9)
    right.add_collection(outlines, autolim=False)
    return figure


def plot_posterior_diagram(stars: pd.DataFrame, few: pd.DataFrame) -> Figure:
    figure, (left, right) = TWO_MASS.panels(
        f"Posterior means: {len(stars):,} stars", f"{len(few):,} stars, ±1σ"
    )
    draw_stars(left, stars, "parallax_mean", BLUE)
    _draw_errors(right, few, "parallax_mean", "parallax_std", BLUE)
    return figure


def plot_priors_compared(few: pd.DataFrame) -> Figure:
    """`few` also has `distance_prior_mean` and `distance_prior_std`."""
    figure, (left, right) = TWO_MASS.panels(
        "Exponentially declining density prior", "Colour–magnitude prior"
    )
    _draw_errors(left, few, "distance_prior_mean", "distance_prior_std", BLUE)
    _draw_errors(right, few, "parallax_mean", "parallax_std", BLUE)
    return figure


def plot_features(stars: pd.DataFrame) -> Figure:
    figure = new_figure(4.8, 5.0)
    axes = TWO_MASS.apply(figure.subplots())
    mags = absolute_mag(stars["mag"], stars["parallax_mean"])
    draw_density(axes, stars["colour"], mags, BLUE)
    arrow = {"arrowstyle": "->", "color": RED, "linewidth": 0.9}
    for name, (place, label) in FEATURES.items():
        axes.annotate(name, place, label, arrowprops=arrow, ha="center", color=BLACK)
    return figure


def _draw_errors(
    axes: Axes, stars: pd.DataFrame, value: str, error: str, colour: str
) -> None:
    x, across = stars["colour"], stars.get("colour_error", 0)
    low, middle, high = (
        absolute_mag(stars["mag"], stars[value] + sign * stars[error])
        for sign in (-1, 0, 1)
    )
    draw_bars(axes, (x, low), (x, high), color=colour, alpha=0.55)
    draw_bars(
        axes, (x - across, middle), (x + across, middle), color=colour, alpha=0.25
    )
    axes.plot(x, middle, ".", color=colour, markersize=1.8, markeredgewidth=0)
