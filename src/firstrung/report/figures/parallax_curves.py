"""Single stars' distributions: Anderson et al. (2018), Figures 5 and 10.

`curves` is a table made by `denoise.examples.parallax_curves`.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from firstrung.report.figures.density import draw_density
from firstrung.report.figures.parallax_diagrams import TWO_MASS, absolute_mag
from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    PAGE,
    RED,
    new_figure,
)

CURVES = {"likelihood": BLACK, "prior": GREEN, "posterior": BLUE}


def plot_examples(stars: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    figure = new_figure(PAGE, 4.8)
    diagram, *panels = figure.subplots(2, 3).flat
    mags = absolute_mag(stars["mag"], stars["parallax_mean"])
    draw_density(TWO_MASS.apply(diagram), stars["colour"], mags, GREY)
    for number, (axes, (_, curve)) in enumerate(
        zip(panels, curves.groupby("star"), strict=False), start=1
    ):
        star = curve.iloc[0]
        place = star["colour"], float(absolute_mag(star["mag"], star["parallax_mean"]))
        circle = {"boxstyle": "circle,pad=0.1", "fc": "white", "ec": BLUE}
        diagram.annotate(
            str(number),
            place,
            ha="center",
            va="center",
            size="x-small",
            bbox=circle,
        )
        for name, colour in CURVES.items():
            axes.plot(curve["grid"], curve[name], color=colour, label=name)
        gain = star["parallax_error"] / star["parallax_std"]
        axes.set(title=f"Example {number}: gain {gain:.1f}×", ylim=(0, None))
        axes.set(xlabel=r"$\varpi$ (mas)", ylabel="density (per mas)")
        axes.margins(x=0)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3
    )
    return figure


def plot_cluster(curves: pd.DataFrame, distances: tuple[float, float]) -> Figure:
    """`distances` (kpc) bracket the cluster's, as known before Gaia."""
    figure = new_figure(PAGE, 4.4)
    panels = figure.subplots(2, 2, sharex="col")
    panels[0, 0].sharey(panels[1, 0])
    by_star = curves.groupby("star")
    for (left, right), name in zip(panels, ("likelihood", "posterior"), strict=True):
        style = {"color": CURVES[name], "linewidth": 0.8, "alpha": 0.6}
        for _, curve in by_star:
            left.plot(curve["grid"], curve[name], **style)
            # A likelihood is no density in distance, so it takes no Jacobian.
            jacobian = curve["grid"] ** 2 if name == "posterior" else 1
            right.plot(1 / curve["grid"], curve[name] * jacobian, **style)
        for axes, marks in ((left, 1 / np.array(distances)), (right, distances)):
            for mark in marks:
                axes.axvline(mark, color=RED, linewidth=0.8)
        left.set(xlim=(0, 4), ylabel=f"{name} (per mas)")
        unit = "kpc" if name == "posterior" else "mas"
        right.set(xlim=(0, 3), ylim=(0, None), ylabel=f"{name} (per {unit})")
    for axes, label in zip(
        panels[1], (r"$\varpi$ (mas)", "distance (kpc)"), strict=True
    ):
        axes.set(xlabel=label, ylim=(0, None))
    figure.suptitle(f"{by_star.ngroups} stars towards M67", size="medium")
    return figure
