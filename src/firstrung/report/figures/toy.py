"""The toy model: Anderson et al. (2018), Figure 1."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from firstrung.report.figures.density import draw_bars
from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    PAGE,
    RED,
    new_figure,
)


def plot_toy_model(points: pd.DataFrame) -> Figure:
    """`points` is the result of `denoise.paper.toy.run_toy_model`."""
    figure = new_figure(PAGE, 5.6)
    panels = figure.subplots(2, 2, sharex=True, sharey=True)
    truth, data, prior, posterior = panels.flat
    truth.set(xlim=(-1, 1), ylim=(-7, 7.5), xticks=[-0.8, -0.4, 0, 0.4, 0.8])
    by_x = points.sort_values("x")
    few = by_x.iloc[len(by_x) // 10 :: max(len(by_x) // 5, 1)]
    marker = {"fmt": "o", "markersize": 3.5, "zorder": 4}

    truth.plot(points["x"], points["true_y"], ".", color=RED, markersize=2, alpha=0.6)
    for axes in (data, prior):
        _bars(axes, points["x"], points["y"], points["y_error"], color=GREY, alpha=0.35)
        axes.plot(points["x"], points["y"], ".", color=GREY, markersize=1.5, alpha=0.6)
        axes.errorbar(
            few["x"], few["y"], few["y_error"], color=BLACK, label="measured", **marker
        )
    for axes in (truth, prior):
        _band(axes, **points.attrs["truth"], color=RED, name="true distribution")
    for axes in (prior, posterior):
        _band(axes, **points.attrs["fit"], color=GREEN, name="fitted prior")
    beside = few["x"] + 0.03
    prior.errorbar(
        beside, few["y_mean"], few["y_std"], color=BLUE, label="posterior", **marker
    )
    prior.plot(beside + 0.03, few["true_y"], "o", color=RED, ms=3.5, label="true")

    _bars(
        posterior, points["x"], points["y_mean"], points["y_std"], color=BLUE, alpha=0.2
    )
    dots = posterior.scatter(
        points["x"], points["y_mean"], 4, points["y_error"] ** 2, cmap="Blues", vmin=-4
    )
    bar = figure.colorbar(
        dots, posterior.inset_axes((0.07, 0.23, 0.4, 0.03)), orientation="horizontal"
    )
    bar.ax.set(xlim=(0, None), xlabel="measurement variance")

    titles = "Truth", "Noisy data", "Five posteriors", "All posteriors"
    for axes, title in zip(panels.flat, titles, strict=True):
        axes.set(title=title, xlabel="$x$", ylabel="$y$")
        axes.label_outer()
    figure.legend(
        *prior.get_legend_handles_labels(), loc="outside upper center", ncols=5
    )
    return figure


def _bars(
    axes: Axes, x: pd.Series, y: pd.Series, error: pd.Series, **style: object
) -> None:
    draw_bars(axes, (x, y - error), (x, y + error), zorder=0, **style)


def _band(
    axes: Axes, slope: float, intercept: float, thickness: float, color: str, name: str
) -> None:
    x = np.array([-1, 1])
    axes.plot(x, slope * x + intercept + thickness, color=color, label=f"{name}, ±1σ")
    axes.plot(x, slope * x + intercept - thickness, color=color)
