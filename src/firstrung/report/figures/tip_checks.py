"""The checks of a calibration: goodness of fit, mocks and the error budget."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from firstrung.report.figures.giants import MAG_LABEL, PARALLAX_LABEL, plain_log_axis
from firstrung.report.figures.style import BLACK, BLUE, GREY, PAGE, RED, new_figure
from firstrung.report.tip_tables import MODEL_TITLES, PRIOR_TITLES
from firstrung.tip.calibration.result import Calibration

QUANTITIES = {
    "mag": MAG_LABEL,
    "parallax": PARALLAX_LABEL,
    "sin_b": r"$\sin|b|$ of the farther half",
    "absolute_mag": "Nominal $M_I$ (mag)",
    "colour": "$V-I$ (mag)",
    "longitude": "$l$ of the farther half (°)",
}


def plot_goodness(models: Mapping[str, pd.DataFrame]) -> Figure:
    """For each model, counts above residuals. A frame is the `bins` of a `Goodness`."""
    figure = new_figure(PAGE * 1.45, 3.3 * len(models))
    parts = figure.subfigures(len(models), squeeze=False).flat
    for part, (model, bins) in zip(parts, list(models.items())[::-1], strict=True):
        shown, colour = quantities_in(bins), RED if model == "paper" else BLUE
        counts, residuals = part.subplots(
            2, len(shown), sharex="col", height_ratios=[3, 2]
        )
        for quantity, top, bottom in zip(shown, counts, residuals, strict=True):
            mine = bins[bins["quantity"] == quantity]
            edges = np.r_[mine["low"], mine["high"].iloc[-1]]
            middles, observed = (mine["low"] + mine["high"]) / 2, mine["observed"]
            top.stairs(mine["expected"], edges, color=colour, baseline=None)
            top.errorbar(
                middles, observed, observed**0.5, fmt=".", c=BLACK, lw=0.7, ms=4
            )
            top.set(ylim=(0, None), title=f"$p={mine['p_value'].iloc[0]:.3f}$")
            draw_residuals(bottom, bins, quantity, colour)
            bottom.sharey(residuals[0])
        counts[0].set_ylabel("Stars")
        residuals[0].set_ylabel(r"Residual ($\sigma$)")
        part.suptitle(MODEL_TITLES[model].capitalize(), color=colour)
    return figure


def quantities_in(bins: pd.DataFrame) -> list[str]:
    return [name for name in QUANTITIES if name in set(bins["quantity"])]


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
    errors = {"the stars": calibration.statistical}
    errors |= {PRIOR_TITLES[line.name]: line.error for line in calibration.lines}
    errors = dict(sorted(errors.items(), key=lambda item: item[1]))
    errors["total"] = calibration.total
    figure = new_figure(4.6, 3.4)
    axes = figure.subplots()
    colours = [{"total": BLACK, "the stars": GREY}.get(name, BLUE) for name in errors]
    bars = axes.barh(list(errors), list(errors.values()), color=colours)
    axes.bar_label(bars, fmt="%.3f", padding=2, size="small")
    axes.tick_params(axis="y", length=0)
    axes.set(xlabel="Error of the tip (mag)", xlim=(0, 1.16 * calibration.total))
    return figure
