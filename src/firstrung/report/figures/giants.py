"""The sample of field giants: Figures 3 and 4 of Li et al. 2022."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREY,
    PAGE,
    PURPLE,
    RED,
    new_figure,
)
from firstrung.sample.nominal import nominal_parallax
from firstrung.sample.selection import Selection

MAG_LABEL = "$I$ (mag)"
PARALLAX_LABEL = r"$\varpi$ (mas)"
_MOST_POINTS = 20_000


def plot_selection(giants: pd.DataFrame, selection: Selection, tip: float) -> Figure:
    figure = new_figure(5.0, 4.0)
    draw_selection(figure.subplots(), giants, selection, tip)
    return figure


def draw_selection(
    axes: Axes, giants: pd.DataFrame, selection: Selection, tip: float
) -> None:
    """The stars between their parallax cuts, with the tip and typical errors."""
    shown = giants[:: 1 + len(giants) // _MOST_POINTS]
    axes.plot(
        shown["mag"], shown["parallax"], ".", ms=2, mew=0, c=BLACK, rasterized=True
    )
    mags = np.linspace(*selection.mag_range, 50)
    for limit, colour in zip(selection.abs_range[::-1], (BLUE, RED), strict=True):
        axes.plot(
            mags, nominal_parallax(mags, limit), c=colour, label=f"$M_I={limit:g}$"
        )
    axes.plot(
        mags, nominal_parallax(mags, tip), "--", c=PURPLE, label=f"tip, ${tip:.2f}$"
    )

    edges = np.linspace(*selection.mag_range, 7)
    errors = giants["parallax_error"].groupby(
        pd.cut(giants["mag"], edges), observed=False
    )
    middles = (edges[1:] + edges[:-1]) / 2
    axes.errorbar(
        middles,
        nominal_parallax(middles, tip),
        errors.median(),
        fmt="D",
        ms=4,
        c=PURPLE,
        mec="white",
        mew=0.5,
        capsize=2,
        zorder=3,
        label="median error",
    )
    for limit in selection.mag_range:
        axes.axvline(limit, c=GREY, lw=0.6)
    axes.set(xlabel=MAG_LABEL, ylabel=PARALLAX_LABEL, ylim=(0, None))
    axes.legend(
        loc="upper right", bbox_to_anchor=(0.95, 1), title=f"{len(giants):,} stars"
    )


def plot_histograms(giants: pd.DataFrame) -> Figure:
    """One panel for each of the paper's eight quantities that the sample has."""
    panels = {
        MAG_LABEL: giants["mag"],
        r"$\sigma_I$ (mag)": giants["mag_error"],
        PARALLAX_LABEL: giants["parallax"],
        r"$\sigma_\varpi\,/\,\varpi$": giants["parallax_error"] / giants["parallax"],
        "$|b|$ (deg)": np.degrees(np.arcsin(giants["sin_b"].clip(upper=1))),
        "$G$ (mag)": giants.get("g_mag"),
        r"$G_\mathrm{BP}-G_\mathrm{RP}$ (mag)": giants.get("bp_rp"),
        "$A_I$ (mag)": giants.get("extinction"),
        "$V-I$ (mag)": None if "bp_rp" in giants else giants.get("colour"),
    }
    known = {
        k: v.dropna() for k, v in panels.items() if v is not None and v.notna().any()
    }
    columns = 4 if len(known) > 6 else 3
    figure = new_figure(PAGE, 3.9)
    for index, (label, values) in enumerate(known.items()):
        axes = figure.add_subplot(2, columns, index + 1)
        axes.stairs(*np.histogram(values, _bins(values)), fill=True, color=BLUE)
        axes.set(xlabel=label, ylabel="" if index % columns else "Stars")
    return figure


def _bins(values: pd.Series) -> np.ndarray:
    """About thirty, each a whole number of steps if the values were rounded."""
    distinct = np.unique(values)
    step = np.diff(distinct).min() if len(distinct) > 1 else 1e-3
    width = step * max(1, round(np.ptp(distinct) / 30 / step))
    return np.arange(distinct[0] - step / 2, distinct[-1] + width, width)


def plain_log_axis(axes: Axes) -> None:
    """A logarithmic x axis with ticks at 1, 2 and 5, written as decimals."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    ticks = np.outer(10.0 ** np.arange(-4, 3), [1, 2, 5]).ravel()
    axes.set_xticks(ticks[(low <= ticks) & (ticks <= high)])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
