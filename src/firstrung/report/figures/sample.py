"""How the sample of giants is made: Figures 1 and 2 of Li et al. 2022."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

from firstrung.report.figures import style
from firstrung.sample.cut_flow import MATCHED, MEASURED, QUERIED
from firstrung.sample.residual import RESIDUAL_ERROR, RESIDUAL_G_RANGE, residual_offset

_MOST_POINTS = 150_000


def plot_residuals(residuals: pd.DataFrame | None = None) -> Figure:
    """Eq. 1 and its band, with any `residual` (µas) by `g_mag` and `reference`."""
    figure = style.new_figure(height=2.8 if residuals is None else 3.4)
    axes = figure.subplots()
    g_mag = np.array(RESIDUAL_G_RANGE)
    offset, error = 1000 * residual_offset(g_mag), 1000 * RESIDUAL_ERROR
    axes.axhline(0, color=style.GREY, linewidth=0.6, linestyle=":")
    axes.fill_between(
        g_mag, offset - error, offset + error, color=style.RED, alpha=0.2, lw=0
    )
    axes.plot(g_mag, offset, color=style.RED, label=f"Eq. 1, ±{error:g} µas")
    axes.set(xlabel="$G$ (mag)", ylabel=r"Residual offset $\delta\varpi$ (µas)")
    if residuals is None:
        axes.set(xlim=(9, 14), ylim=(-25, 5))
        axes.legend(loc="lower right")
        return figure

    colours = cycle([style.BLUE, style.GREEN, style.PURPLE, style.ORANGE, style.BLACK])
    groups = residuals.groupby(residuals["reference"].fillna("Other"), sort=False)
    for (name, rows), marker, colour in zip(groups, cycle("osD^v<>P"), colours):
        axes.errorbar(
            *(rows["g_mag"], rows["residual"], rows.get("residual_error")),
            fmt=marker,
            color=colour,
            markersize=3.5,
            elinewidth=0.7,
            label=style.literal(str(name)),
        )
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_stages(stars: pd.DataFrame) -> Figure:
    """G and parallax of the stars left at three stages, going by `removed_by`."""
    removed_by = stars["removed_by"]
    layers = [
        ("Gaia query", removed_by != QUERIED, style.BLACK),
        ("With photometry", ~removed_by.isin([QUERIED, MATCHED, MEASURED]), style.SKY),
        ("Final sample", removed_by.isna(), style.RED),
    ]
    figure = style.new_figure(height=3.4)
    axes = figure.subplots()
    step = -(-len(stars) // _MOST_POINTS)
    for label, left, colour in layers:
        shown = stars[left][::step]
        axes.plot(
            *(shown["g_mag"], shown["parallax"], "."),
            color=colour,
            markersize=1.2,
            markeredgewidth=0,
            label=f"{label} ({left.sum():,})",
            rasterized=True,
        )
    axes.set_yscale("log", nonpositive="mask")
    axes.set(xlabel="$G$ (mag)", ylabel="Parallax (mas)", ylim=(0.02, 500))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    figure.legend(
        loc="outside upper center",
        ncols=2,
        markerscale=7,
        handletextpad=0,
        columnspacing=0.5,
    )
    return figure
