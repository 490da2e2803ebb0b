"""Drawing millions of stars as an image, and error bars as one artist."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgba
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from firstrung.report.figures.style import BLACK

Limits = tuple[float, float]


def cell_sums(
    x: ArrayLike,
    y: ArrayLike,
    limits: tuple[Limits, Limits],
    shape: tuple[int, int],
    weights: ArrayLike | None = None,
) -> np.ndarray:
    """Counts, or sums of `weights`, in `shape` (rows, columns) even cells.

    It is numpy's histogram2d without the search for each cell, and far faster.
    """
    (left, right), (bottom, top) = limits
    column = (np.asarray(x) - left) * (shape[1] / (right - left))
    row = (np.asarray(y) - bottom) * (shape[0] / (top - bottom))
    inside = (column >= 0) & (column < shape[1]) & (row >= 0) & (row < shape[0])
    cell = row[inside].astype(int) * shape[1] + column[inside].astype(int)
    weights = None if weights is None else np.asarray(weights)[inside]
    return np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape)


def cell_means(
    x: ArrayLike,
    y: ArrayLike,
    values: ArrayLike,
    limits: tuple[Limits, Limits],
    shape: tuple[int, int],
) -> np.ndarray:
    """The mean of `values` in each cell, and NaN in the empty ones."""
    with np.errstate(invalid="ignore"):
        return cell_sums(x, y, limits, shape, values) / cell_sums(x, y, limits, shape)


def image_shape(n_points: int) -> tuple[int, int]:
    side = int(np.clip(0.8 * np.sqrt(n_points), 80, 360))
    return side, side


def limits_of(axes: Axes) -> tuple[Limits, Limits]:
    return axes.get_xlim(), axes.get_ylim()


def draw_cells(axes: Axes, cells: np.ndarray, **style: Any) -> AxesImage:
    """Fill the axes, within their present limits, with an image."""
    return axes.imshow(
        cells,
        extent=(*axes.get_xlim(), *axes.get_ylim()),
        origin="lower",
        aspect="auto",
        interpolation="none",
        **style,
    )


def draw_density(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str) -> None:
    """The points' density on a logarithmic scale, within the axes' present limits."""
    counts = cell_sums(x, y, limits_of(axes), image_shape(np.size(x)))
    pale = 0.7 + 0.3 * np.array(to_rgba(colour))
    dark = np.array(to_rgba(colour)) * (0.3, 0.3, 0.3, 1)
    shades = LinearSegmentedColormap.from_list(
        "", [(0, pale), (0.65, colour), (1, dark)]
    )
    draw_cells(axes, counts, cmap=shades, norm=LogNorm(1, max(counts.max(), 2)))


def draw_contours(axes: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """The 1σ and 2σ contours, which hold 39% and 86% of the points shown."""
    side = image_shape(np.size(x))[0] // 3
    counts = cell_sums(x, y, limits_of(axes), (side, side))
    ranked = np.sort(counts, axis=None)[::-1]
    ranks = np.searchsorted(ranked.cumsum(), np.array([0.865, 0.393]) * ranked.sum())
    if ranked[ranks[0]] > 3:  # With fewer points in a cell, a contour is noise.
        extent = (*axes.get_xlim(), *axes.get_ylim())
        axes.contour(
            counts,
            np.unique(ranked[ranks]),
            extent=extent,
            origin="lower",
            colors=[BLACK, "white"],
            linewidths=0.6,
        )


def draw_bars(
    axes: Axes,
    start: tuple[ArrayLike, ...],
    end: tuple[ArrayLike, ...],
    **style: Any,
) -> LineCollection:
    """A thin line from each `start` (x, y) to each `end`."""
    segments = np.stack([np.column_stack(start), np.column_stack(end)], axis=1)
    bars = LineCollection(list(segments), linewidths=0.4, **style)
    axes.add_collection(bars, autolim=False)
    return bars
