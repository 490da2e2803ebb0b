"""The fits of field giants: Figures 5 and 6 of Li et al. 2022, and profiles."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from firstrung.branch.luminosity import luminosity_function
from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREY,
    PAGE,
    RED,
    SKY,
    TIP_LABEL,
    new_figure,
)
from firstrung.tip.field.absolute_magnitudes import absolute_magnitudes
from firstrung.tip.field.giants import Giants
from firstrung.tip.field.result import FieldFit
from firstrung.tip.literature import CALIBRATIONS, FREEDMAN_2021, Published

# Δ ln L of the 68%, 95% and 99.7% regions for two parameters.
_CONTOURS = (1.15, 3.09, 5.91)


def plot_absolute_magnitudes(giants: Giants, fits: Sequence[FieldFit]) -> Figure:
    figure = new_figure(PAGE, 3.0)
    panels = figure.subplots(1, len(fits), sharey=True, squeeze=False)[0]
    for axes, fit in zip(panels, fits, strict=True):
        draw_absolute_magnitudes(axes, giants, fit)
        axes.label_outer()
    return figure


def draw_absolute_magnitudes(axes: Axes, giants: Giants, fit: FieldFit) -> None:
    """The summed posteriors, and the model scaled to them just fainter than the tip."""
    mags, counts = absolute_magnitudes(giants, fit)
    bright, faint = giants.selection.abs_range
    shown = (bright - 0.5 < mags) & (mags < faint + 0.7)
    axes.step(mags[shown], counts[shown], where="mid", c=BLACK, lw=0.9, label="stars")
    model = luminosity_function(mags, fit.values)
    near = np.abs(mags - fit["tip"].value) < 0.25
    model *= counts[near].sum() / model[near].sum()
    axes.plot(mags[shown], model[shown], c=RED, label="model, unselected")
    for limit in (bright, faint):
        axes.axvline(limit, c=GREY, lw=0.6, ls=":")
    beta = rf"$\beta={fit['beta'].value:.3f}$" + (
        "" if fit["beta"].fixed else " (free)"
    )
    axes.set(xlabel="True $M_I$ (mag)", ylabel="Stars per magnitude")
    axes.set(title=f"{beta}, tip ${fit['tip'].value:.3f}$", xlim=mags[shown][[0, -1]])
    axes.set_ylim(0, 1.45 * counts.max())
    axes.legend(loc="upper left", frameon=True, edgecolor="none", framealpha=1)


def plot_literature(own: Sequence[Published]) -> Figure:
    entries = [*CALIBRATIONS, *own]
    figure = new_figure(PAGE * 0.8, 5.2)
    axes = figure.subplots()
    anchors = [entry.anchor for entry in entries]
    for index, anchor in enumerate(dict.fromkeys(anchors)):
        first, count = anchors.index(anchor), anchors.count(anchor)
        if index % 2:
            axes.axhspan(first - 0.5, first + count - 0.5, color="0.94", lw=0)
        place = axes.get_yaxis_transform()
        axes.text(1.02, first + (count - 1) / 2, anchor, transform=place, va="center")
    for row, entry in enumerate(entries):
        colour = BLUE if entry in own else RED if "Freedman" in entry.study else BLACK
        axes.errorbar(
            entry.tip, row, xerr=entry.error, fmt="o", ms=4, c=colour, capsize=2
        )
    axes.axvline(FREEDMAN_2021.tip, ls="--", lw=0.9, c=RED, label="Freedman 2021, mean")
    axes.axvline(own[-1].tip, ls="--", lw=0.9, c=BLUE, label=own[-1].study)
    axes.set_yticks(
        range(len(entries)), [entry.study for entry in entries], size="small"
    )
    axes.tick_params(axis="y", length=0)
    axes.set(xlabel=TIP_LABEL, ylim=(len(entries) - 0.5, -0.5))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


def plot_profiles(
    profiles: Mapping[str, pd.DataFrame], plane: pd.DataFrame, free: FieldFit
) -> Figure:
    """Profiles of the tip under several models, and of (tip, β) in the paper's."""
    figure = new_figure(PAGE, 3.2)
    left, right = figure.subplots(1, 2)
    draw_profiles(left, profiles)
    falls = plane.round(6).pivot(index="beta", columns="tip", values="fall")
    grid = (falls.columns, falls.index, falls)
    right.contourf(*grid, [-np.inf, *_CONTOURS], colors=[BLUE, SKY, "#d4ecf9"])
    right.plot(free["tip"].value, free["beta"].value, "+", c="white", ms=8)
    right.set(xlabel=TIP_LABEL, ylabel=r"$\beta$")
    right.set_title("The paper's model: 68, 95 and 99.7%")
    return figure


def draw_profiles(axes: Axes, profiles: Mapping[str, pd.DataFrame]) -> None:
    for label, profile in profiles.items():
        axes.plot(profile["tip"], -profile["fall"], label=label)
    for level, label in ((-0.5, "68%"), (-2, "95%")):
        axes.axhline(level, c=GREY, lw=0.6, ls=":")
        place = axes.get_yaxis_transform()
        axes.text(0.02, level + 0.05, label, transform=place, size="small", c=GREY)
    axes.set(xlabel=TIP_LABEL, ylabel=r"Profile $\Delta\ln L$")
    axes.set_ylim(-5, 0.6 + 0.45 * len(profiles))
    axes.legend(loc="upper left")
