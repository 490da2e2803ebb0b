"""The checks of a calibration: goodness of fit, mocks and the error budget."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from firstrung.report.figures.giants import MAG_LABEL, PARALLAX_LABEL, plain_log_axis
from firstrung.report.figures.style import BLACK, BLUE, GREY, PAGE, RED, new_figure
from firstrung.tip.calibration.result import Calibration

QUANTITIES = {
    "mag": MAG_LABEL,
    "parallax": PARALLAX_LABEL,
    "sin_b": r"$\sin|b|$ of the farther half",
    "absolute_mag": "Nominal $M_I$ (mag)",
}


def plot_goodness(models: Mapping[str, pd.DataFrame]) -> Figure:
    """Counts above residuals. Each frame is the `bins` of a `Goodness`."""
    figure = new_figure(PAGE * 1.15, 4.2)
    counts, residuals = figure.subplots(2, 4, sharex="col", height_ratios=[3, 2])
    for quantity, top, bottom in zip(QUANTITIES, counts, residuals, strict=True):
        for colour, (name, bins) in zip((RED, BLUE), models.items(), strict=False):
            mine = bins[bins["quantity"] == quantity]
            edges = np.r_[mine["low"], mine["high"].iloc[-1]]
            top.stairs(mine["expected"], edges, color=colour, label=name, baseline=None)
            draw_residuals(bottom, bins, quantity, colour)
        middles, observed = (mine["low"] + mine["high"]) / 2, mine["observed"]
        top.errorbar(middles, observed, observed**0.5, fmt=".", c=BLACK, lw=0.7, ms=4)
        top.set_ylim(0, None)
        bottom.sharey(residuals[0])
        bottom.legend(loc="lower left", handlelength=0.5, borderpad=0, labelspacing=0.1)
    reach = 1.1 * max(3, *(bins["residual"].abs().max() for bins in models.values()))
    residuals[0].set(ylabel=r"Residual ($\sigma$)", ylim=(-1.7 * reach, reach))
    counts[0].set_ylabel("Stars")
    figure.legend(
        *counts[0].get_legend_handles_labels(), loc="outside upper center", ncols=2
    )
    return figure


def draw_residuals(axes: Axes, bins: pd.DataFrame, quantity: str, colour: str) -> None:
    mine = bins[bins["quantity"] == quantity]
    label = f"$p={mine['p_value'].iloc[0]:.3f}$"
    axes.axhspan(-2, 2, color="0.92", lw=0, zorder=0)
    middles = (mine["low"] + mine["high"]) / 2
    axes.plot(middles, mine["residual"], ".-", c=colour, lw=0.7, ms=4, label=label)
    axes.set_xlabel(QUANTITIES[quantity])
    if quantity == "parallax":
        plain_log_axis(axes)


def plot_pulls(mocks: pd.DataFrame, recovery: pd.DataFrame) -> Figure:
    """Each experiment's errors in units of its intervals, over the unit Gaussian."""
    figure = new_figure(PAGE * 1.15, 4.0)
    panels = figure.subplots(2, -(-len(recovery) // 2), sharey=True, squeeze=False)
    for axes in panels.flat[len(recovery) :]:
        axes.remove()
    curve = np.linspace(-4, 4, 200)
    for axes, (_, summary) in zip(panels.flat, recovery.iterrows(), strict=False):
        mine = mocks[(mocks["experiment"] == summary["experiment"]) & mocks["usable"]]
        pulls = 2 * (mine["tip"] - mine["truth"]) / (mine["upper"] - mine["lower"])
        edges = np.linspace(-4, 4, 1 + int(np.clip(len(mine) ** 0.5, 8, 32)))
        density = np.histogram(pulls.clip(-3.99, 3.99), edges, density=True)[0]
        axes.stairs(density, edges, fill=True, color=BLUE, alpha=0.6)
        axes.plot(curve, np.exp(-(curve**2) / 2) / np.sqrt(2 * np.pi), c=BLACK, lw=0.9)
        text = f"bias ${summary['bias']:+.4f}$\ncovers {summary['coverage']:.0%}"
        text += f" of {len(mine):,}"
        axes.text(0.04, 0.95, text, transform=axes.transAxes, va="top", size="small")
        axes.set(title=summary["experiment"], ylim=(0, 0.65))
        axes.set(xlabel=r"(fitted $-$ true tip) / $\sigma$", ylabel="Density")
    for axes in panels[:, 1:].flat:
        axes.set_ylabel("")
    return figure


def plot_budget(calibration: Calibration) -> Figure:
    errors = {"statistical": calibration.statistical}
    errors |= {line.name: line.error for line in calibration.lines}
    errors = dict(sorted(errors.items(), key=lambda item: item[1]))
    errors["total"] = calibration.total
    figure = new_figure(4.6, 3.4)
    axes = figure.subplots()
    colours = [{"total": BLACK, "statistical": GREY}.get(name, BLUE) for name in errors]
    bars = axes.barh(list(errors), list(errors.values()), color=colours)
    axes.bar_label(bars, fmt="%.3f", padding=2, size="small")
    axes.tick_params(axis="y", length=0)
    axes.set(xlabel="Error of the tip (mag)", xlim=(0, 1.16 * calibration.total))
    return figure
