"""What de-noising changes: Anderson et al. (2018), Figures 7 to 9, and its accuracy."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure, SubFigure

from firstrung.report.figures.density import (
    cell_means,
    draw_cells,
    draw_contours,
    draw_density,
    image_shape,
    limits_of,
)
from firstrung.report.figures.parallax_diagrams import TWO_MASS, absolute_mag
from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    PAGE,
    RED,
    new_figure,
)

CHANGE = r"$\ln\,(\tilde\sigma_\varpi^2\,/\,\sigma_\varpi^2)$"
METHODS = {"catalogue": BLACK, "distance prior": ORANGE, "de-noised": BLUE}


def _variance_change(stars: pd.DataFrame) -> pd.Series:
    return 2 * np.log(stars["parallax_std"] / stars["parallax_error"])


def plot_variance_change(stars: pd.DataFrame) -> Figure:
    figure = new_figure(PAGE, 3.6)
    left, right = figure.subplots(1, 2)
    left.set(xlim=TWO_MASS.colour_limits, ylim=(-6, 1.5))
    left.set(xlabel=TWO_MASS.colour, ylabel=CHANGE)
    change = _variance_change(stars)
    mags = absolute_mag(stars["mag"], stars["parallax_mean"])
    for axes, y in ((left, change), (TWO_MASS.apply(right), mags)):
        shape = image_shape(len(stars) // 2)
        cells = cell_means(stars["colour"], y, change, limits_of(axes), shape)
        image = draw_cells(axes, cells, cmap="inferno", vmin=-4, vmax=1)
    draw_contours(left, stars["colour"], change)
    left.axhline(0, color=GREY, linestyle=":")
    figure.colorbar(image, ax=right, label=f"mean {CHANGE}", extend="both")
    return figure


def plot_variance_distribution(stars: pd.DataFrame) -> Figure:
    change = np.sort(_variance_change(stars))
    grid = np.linspace(-5, 1.5, 600)
    median = np.median(change)
    twofold, improved = np.searchsorted(change, [-np.log(4), 0]) / change.size
    figure = new_figure()
    axes = figure.subplots()
    axes.plot(grid, np.searchsorted(change, grid) / change.size, color=BLUE)
    marks = [
        (-np.log(4), twofold, f"{twofold:.0%} gain more than 2× in σ"),
        (median, 0.5, f"median gain {np.exp(-median / 2):.2f}× in σ"),
        (0, improved, f"{improved:.0%} improve"),
    ]
    for x, y, text in marks:
        axes.plot([grid[0], x, x], [y, y, 0], ":", color=GREY)
        axes.text(grid[0] + 0.2, y + 0.015, text, size="small")
    axes.set(xlim=grid[[0, -1]], ylim=(0, 1.02))
    axes.set(xlabel=CHANGE, ylabel="cumulative share of stars")
    return figure


def plot_shifts(stars: pd.DataFrame) -> Figure:
    shift = stars["parallax_mean"] - stars["parallax"]
    error = stars["parallax_error"]
    against = {
        TWO_MASS.colour: (stars["colour"], TWO_MASS.colour_limits),
        r"$\sigma_\varpi$ (mas)": (error, (0.9 * error.min(), error.quantile(0.999))),
        r"$\varpi\,/\,\sigma_\varpi$": (stars["parallax"] / error, (-3, 20)),
    }
    reach = 6 * error.median()
    figure = new_figure(PAGE, 2.8)
    panels = figure.subplots(1, 3, sharey=True)
    for axes, (label, (x, limits)) in zip(panels, against.items(), strict=True):
        axes.set(xlim=limits, ylim=(-reach, reach), xlabel=label)
        draw_density(axes, x, shift, BLUE)
        means = cell_means(x, 0 * x, shift, (limits, (-1, 1)), (1, 24))[0]
        axes.axhline(0, color=GREY, linewidth=0.6, zorder=0.5)
        axes.stairs(
            means,
            np.linspace(*limits, 25),
            baseline=None,
            color=RED,
            lw=1.3,
            label="mean",
        )
    panels[0].set_ylabel("posterior mean − catalogue (mas)")
    panels[-1].legend()
    return figure


def draw_accuracy(figure: SubFigure, scores: pd.DataFrame) -> None:
    """`scores` is the result of `denoise.validation.score`."""
    miss, cover = figure.subplots(1, 2, sharex=True)
    for index, (method, colour) in enumerate(METHODS.items()):
        rows = scores[scores["method"] == method]
        x = np.arange(len(rows)) + 0.27 * (index - 1)
        miss.bar(x, rows["median_absolute_error"], 0.25, color=colour, label=method)
        share = rows["within_1_sigma"]
        noise = np.sqrt(share * (1 - share) / rows["n_stars"])
        cover.errorbar(x, 100 * share, 100 * noise, fmt="o", color=colour, markersize=4)
    cover.axhline(68.27, color=GREY, linestyle=":", label="right errors")
    labels = rows["subset"] + rows["n_stars"].map("\n{:,}".format)
    for axes in (miss, cover):
        axes.set_xticks(range(len(rows)), labels, size="small")
        axes.legend()
    miss.margins(y=0.2)
    miss.set_ylabel("median absolute error (mas)")
    cover.set(ylabel="within 1σ (%)", ylim=(0, 100))
