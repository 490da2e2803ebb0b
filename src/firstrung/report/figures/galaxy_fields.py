"""A galaxy's fields under the model of their diagrams, with a tip or without."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from firstrung.report.figures.galaxy_stars import (
    band_labels,
    draw_pulls,
    draw_stars,
    has_colours,
    label_counts,
)
from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREY,
    PAGE,
    PURPLE,
    RED,
    literal,
    new_figure,
)
from firstrung.tip.galaxy.bands import PIVOT
from firstrung.tip.galaxy.curve import Curve
from firstrung.tip.galaxy.diagram import Diagram
from firstrung.tip.galaxy.field import BestModel, FieldResult
from firstrung.tip.galaxy.joint import field_rows, joint_curve
from firstrung.tip.galaxy.model import NAMES, dimming, expected_stars
from firstrung.tip.galaxy.stars import Photometry

_ACROSS = 4
_FLOOR = -12  # Of ln probability.


def plot_fields(
    photometries: Sequence[Photometry | None],
    results: Sequence[FieldResult],
    title: str = "",
) -> Figure:
    """One field in full; or each of several, below their tips and the joint one."""
    if len(results) == 1:
        return _plot_one(
            photometries[0], results[0], title or Path(results[0].source).name
        )
    rows = math.ceil(len(results) / _ACROSS)
    heights = [0.9 + 0.2 * len(results), 1.9 * rows]
    figure = new_figure(PAGE, sum(heights) + 0.3)
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=heights).flat
    joint = joint_curve(results)
    _tips(top.subplots(), results, joint)
    _diagrams(bottom, photometries, results, joint)
    verdict = _verdict(joint, joint.refusal() if joint else "no field can be fitted")
    figure.suptitle(
        fill(f"{literal(title or f'{len(results)} fields')}:  {verdict}", 110),
        fontsize="medium",
    )
    return figure


def _plot_one(photometry: Photometry | None, result: FieldResult, title: str) -> Figure:
    figure = new_figure(PAGE, 4.0)
    curve = joint_curve([result])
    figure.suptitle(
        fill(f"{literal(title)}:  {_verdict(curve, result.reason)}", 110),
        fontsize="medium",
    )
    if photometry is None:
        return figure
    coloured = has_colours(photometry)
    widths = [3] * coloured + [3, 1.1, 1.3]
    axes = figure.subplots(1, len(widths), sharey=True, width_ratios=widths)
    shown = _shown(photometry, result)
    if coloured:
        _diagram(axes[0], photometry, result, shown)
    _counts(axes[-3], axes[-2], photometry, result.best, shown)
    axes[-1].set(xlim=(_FLOOR, 1), xticks=[-10, -5, 0], xlabel="ln probability")
    if curve:
        axes[-1].plot(curve.heights, curve.tips, color=BLUE)
        follows_colour = result.best and result.best.pivot
        for panel in axes:
            line = panel is not axes[0] or not follows_colour
            _mark(panel, curve, refused=bool(result.reason), line=line)
    if result.best:
        for panel, span in product(axes, zip(shown, result.best.window, strict=True)):
            panel.axhspan(*span, color=GREY, alpha=0.15, linewidth=0)
    axes[0].set(ylim=shown[::-1], ylabel=band_labels(photometry)[0])
    axes[-3].legend(loc="lower left")
    return figure


def _verdict(curve: Curve | None, reason: str | None) -> str:
    if reason or not curve:
        return f"REFUSED: {literal(reason or '')}"
    tip = curve.estimate()
    return (
        f"tip = {tip.value:.3f} ± {tip.error:.3f}  (68%: {tip.lower:.3f} to "
        f"{tip.upper:.3f})"
    )


def _shown(photometry: Photometry, result: FieldResult) -> tuple[float, float]:
    """The magnitudes to draw: the fitted window, and any rival."""
    if not result.curve or not result.best:
        return photometry.mag.min() - 0.2, photometry.mag.max() + 0.2
    low, high = result.best.window
    tips = [result.curve.peak, *(rival.tip for rival in result.curve.rivals())]
    return min(low, min(tips) - 1) - 0.3, max(high, max(tips) + 0.5) + 0.5


def _mark(axes: Axes, curve: Curve, *, refused: bool, line: bool) -> None:
    """The 68% interval, the tip, and its rivals."""
    tip, colour = curve.estimate(), GREY if refused else RED
    axes.axhspan(
        tip.lower or 0,
        tip.upper or 0,
        color=RED,
        alpha=0.08 if refused else 0.18,
        linewidth=0,
        label="68% interval",
    )
    if line:
        axes.axhline(
            curve.peak if refused else tip.value,
            color=colour,
            linewidth=0.8,
            linestyle="--",
        )
    for rival in curve.rivals()[:3]:
        label = f"Rival ({rival.probability:.0%})"
        axes.axhline(rival.tip, color=PURPLE, linewidth=1, linestyle=":", label=label)


def _diagram(
    axes: Axes, photometry: Photometry, result: FieldResult, shown: tuple[float, float]
) -> None:
    """The stars, and the tip as it follows colour."""
    draw_stars(axes, photometry, shown)
    if (best := result.best) and best.pivot:
        scaled = np.linspace(1.0, 4.5, 40)
        tips = [best.tip + dimming(colour, _point(best)) for colour in scaled]
        colour = GREY if result.reason else RED
        axes.plot(
            scaled * best.pivot / PIVOT, tips, color=colour, linewidth=0.9, scalex=False
        )


def _point(best: BestModel) -> NDArray[np.float64]:
    return np.array([best.point[name] for name in NAMES])


def _counts(
    axes: Axes,
    residuals: Axes,
    photometry: Photometry,
    best: BestModel | None,
    shown: tuple[float, float],
) -> None:
    low, high = best.window if best else shown
    many = ((photometry.mag > low) & (photometry.mag < high)).sum() > 1500
    bins = max(4, round((high - low) / (0.05 if many else 0.125)))
    edges, width = np.linspace(low, high, bins + 1, retstep=True)
    label_counts(axes, residuals, width)
    if best:
        found, expected = _model_counts(axes, photometry, best, edges)
        pulls = (found - expected) / np.sqrt(expected + 0.25)
        draw_pulls(residuals, pulls, edges[:-1] + width / 2)
    else:
        found = np.histogram(photometry.mag, edges)[0]
    axes.stairs(
        found,
        edges,
        orientation="horizontal",
        baseline=None,
        color=BLACK,
        label="Stars",
    )
    axes.set_xlim(0.3, 2 * max(found.max(), 2))


def _model_counts(
    axes: Axes, photometry: Photometry, best: BestModel, edges: NDArray
) -> tuple[NDArray, NDArray]:
    """Draw the model's counts. Returns the stars found and expected in each bin."""
    diagram = Diagram.of(photometry)
    if best.pivot:
        diagram = replace(diagram, pivot=best.pivot)
    else:
        diagram = replace(diagram, colour=None)
    fifths = np.linspace(edges[0], edges[-1], 5 * len(edges) - 4)
    fine, middles = diagram.grid(fifths, best.middle), (fifths[1:] + fifths[:-1]) / 2
    stars, slopes = expected_stars(fine.cells, best.tip, _point(best))
    others = fine.by_row(stars * (1 - slopes[:, NAMES.index("level")]))
    axes.plot(5 * fine.by_row(stars), middles, color=RED, label="Model", zorder=3)
    axes.plot(5 * others, middles, color=BLUE, linewidth=0.7, label="Not giants")

    grid = diagram.grid(edges, best.middle)
    expected = expected_stars(grid.cells, best.tip, _point(best))[0]
    return grid.by_row(grid.stars), grid.by_row(expected)


def _tips(axes: Axes, results: Sequence[FieldResult], joint: Curve | None) -> None:
    rows, labels = field_rows(results), []
    for place, (result, row) in enumerate(zip(results, rows, strict=True)):
        state, colour = "", BLACK
        if row.outlier:
            state, colour = " (outlier)", PURPLE
        elif row.reason:
            state, colour = " (refused alone)", GREY
        labels.append(literal(Path(row.source).name) + state)
        if own := joint_curve([result]):
            tip = own.estimate()
            axes.plot([tip.lower or 0, tip.upper or 0], [place] * 2, color=colour)
            axes.plot(tip.value, place, "o", color=colour, markersize=3.5)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="Tip, with its 68% interval (mag)")
    axes.set_yticks(range(len(rows)), labels, fontsize="small")
    if joint:
        tip = joint.estimate()
        axes.axvspan(tip.lower or 0, tip.upper or 0, color=RED, alpha=0.18, linewidth=0)
        axes.axvline(tip.value, color=RED, linewidth=0.8, linestyle="--")
        for rival in joint.rivals()[:3]:
            axes.axvline(rival.tip, color=PURPLE, linewidth=1, linestyle=":")
        if not joint.refusal():
            tips = [row.tip for row in rows if row.tip]
            ends = [end for one in tips for end in (one.lower, one.upper) if end]
            reach = max([0.25, *(abs(end - tip.value) + 0.05 for end in ends)])
            axes.set_xlim(tip.value - reach, tip.value + reach)


def _diagrams(
    figure: FigureBase,
    photometries: Sequence[Photometry | None],
    results: Sequence[FieldResult],
    joint: Curve | None,
) -> None:
    across = min(_ACROSS, len(results))
    panels = figure.subplots(
        math.ceil(len(results) / across), across, sharey=bool(joint), squeeze=False
    )
    for axes in panels.flat[len(results) :]:
        axes.set_visible(False)
    for axes, photometry, result in zip(
        panels.flat, photometries, results, strict=False
    ):
        axes.set_title(literal(Path(result.source).name), fontsize="small")
        if photometry is None:
            axes.text(0.5, 0.5, "Not fitted", ha="center", transform=axes.transAxes)
            continue
        shown = (
            (joint.peak - 1.5, joint.peak + 2) if joint else _shown(photometry, result)
        )
        if has_colours(photometry):
            _diagram(axes, photometry, result, shown)
        else:
            axes.hist(
                photometry.mag,
                35,
                range=shown,
                orientation="horizontal",
                histtype="step",
                color=BLACK,
            )
            axes.set_xlabel("Stars")
        if result.curve:
            _mark(axes, result.curve, refused=bool(result.reason), line=False)
        axes.set_ylim(shown[::-1])
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        if axes in panels[:, 0]:
            axes.set_ylabel(band_labels(photometry)[0], fontsize="small")
        axes.xaxis.label.set_fontsize("small")
