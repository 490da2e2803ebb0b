"""The calibration's posterior, and how it depends on each prior."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from firstrung.report.figures.style import BLACK, BLUE, PAGE, RED, TIP_LABEL, new_figure
from firstrung.report.tip_tables import PRIOR_TITLES
from firstrung.tip.calibration.result import Calibration


def plot_posterior(ours: Calibration) -> Figure:
    figure = new_figure(PAGE, 3.4)
    left, right = figure.subplots(1, 2, width_ratios=[1, 1.1])
    _draw_density(left, ours)
    _draw_priors(right, ours)
    return figure


def _draw_density(axes: Axes, ours: Calibration) -> None:
    assert ours.posterior and ours.interval
    tips, density = map(np.array, ours.posterior)
    inside = np.linspace(*ours.interval, 50)
    axes.plot(tips, density, c=BLACK)
    axes.fill_between(
        inside,
        np.interp(inside, tips, density),
        color=BLUE,
        alpha=0.25,
        lw=0,
        label="68%",
    )
    axes.axvline(ours.tip, c=BLUE, label=f"median, ${ours.tip:.3f}$")
    if truth := ours.fit.truth:
        axes.axvline(truth["tip"], c=RED, ls="--", label="truth")
    axes.set(xlabel=TIP_LABEL, ylabel="Posterior density (mag$^{-1}$)")
    axes.set(
        xlim=ours.tip + 4 * ours.total * np.array([-1, 1]),
        ylim=(0, 1.25 * density.max()),
    )
    axes.legend(loc="upper left", handlelength=1)


def _draw_priors(axes: Axes, ours: Calibration) -> None:
    assert ours.interval
    rows = np.arange(len(ours.lines))
    lower, higher = ours.tip + np.array([line.shifts for line in ours.lines]).T
    axes.axvspan(*ours.interval, color=BLUE, alpha=0.12, lw=0)
    axes.axvline(ours.tip, c=BLUE, lw=0.8)
    axes.plot(lower, rows, "v", c=RED, ms=5, label=r"prior's mean $-\sigma$")
    axes.plot(higher, rows, "^", c=BLACK, ms=5, label=r"prior's mean $+\sigma$")
    axes.set_yticks(rows, [PRIOR_TITLES[line.name] for line in ours.lines])
    axes.tick_params(axis="y", length=0)
    axes.set(xlabel=TIP_LABEL, ylim=(len(rows) - 0.4, -0.6))
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.4, 1),
        ncols=2,
        columnspacing=0.6,
        handletextpad=0.2,
    )
