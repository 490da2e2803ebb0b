"""Gauss-Legendre panels, and interpolation on Chebyshev nodes or an even grid."""

import math
from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.polynomial.legendre import leggauss
from numpy.typing import NDArray


@cache
def unit_rule(order: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Nodes and weights on [0, 1]."""
    nodes, weights = leggauss(order)
    return (nodes + 1) / 2, weights / 2


def graded(narrowest: float, widest: float, ratio: float) -> NDArray[np.float64]:
    """Offsets on both sides of zero that grow by `ratio`, and end before `widest`."""
    count = max(0, math.ceil(math.log(widest / narrowest, ratio)))
    offsets = narrowest * ratio ** np.arange(count)
    return np.r_[-offsets, 0.0, offsets]


class ChebyshevAxis:
    """Nodes over the range of `values`, and each value's interpolation weights."""

    def __init__(
        self, values: NDArray, nodes_per_unit: float, least: float = 3.5
    ) -> None:
        low, high = values.min(), values.max()
        span = max(high - low, 1e-12)
        count = 1 if span < 1e-9 else math.ceil(least + nodes_per_unit * span)
        self.nodes = low + span * (chebpts1(count) + 1) / 2
        self._scaled = 2 * (values - low) / span - 1
        self._to_nodes = np.linalg.inv(chebvander(chebpts1(count), count - 1))

    def weights(self, rows: slice) -> NDArray[np.float64]:
        """Shape (rows, nodes)."""
        return chebvander(self._scaled[rows], len(self.nodes) - 1) @ self._to_nodes


class CubicAxis:
    """Nodes `step` apart, of which each value is interpolated from the nearest four.

    A value takes the nodes from `first` on, with its row of `weights`. Nodes that no
    value takes are left out.
    """

    def __init__(self, values: NDArray, step: float) -> None:
        cell, t = np.divmod((values - values.min()) / step, 1)
        taken = np.unique(np.unique(cell)[:, None] + np.arange(-1, 3))
        self.nodes = values.min() + step * taken
        self.first = np.searchsorted(taken, cell - 1)
        to_nodes = np.linalg.inv(np.vander(np.arange(-1, 3)))
        self.weights = np.vander(t, 4) @ to_nodes
