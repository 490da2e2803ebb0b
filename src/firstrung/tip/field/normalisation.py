"""N, each star's own normalisation over the selection (Li et al. 2022, Eq. 11).

The integral over observed parallax is a difference of two Φ. Over observed magnitude m
and x = m − μ, the rest factorises: N = ∫ smeared(x; σ_m) W(x; σ_ϖ, b) dx, where W is
the volume from which a star of that x is selected. ln N is smooth in σ_m, σ_ϖ and b, so
it is computed on Chebyshev nodes. Its sum over stars is then one weighted sum over
nodes, at a cost that does not depend on the number of stars.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.density import density_of
from firstrung.branch.luminosity import Shape, smeared
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.quadrature import ChebyshevAxis, graded, unit_rule
from firstrung.numerics.vector_math import exp, tail_ratio
from firstrung.sample.nominal import nominal_parallax
from firstrung.sample.selection import Selection
from firstrung.tip.field.numerator import LN_DISTANCE, REACHES

_NODES, _WEIGHTS = unit_rule(6)
_GRADING = 2.2
# N hardly depends on a magnitude error that is well below this.
_MAG_ERROR_SOFTENING = 0.05
_BLOCK = 2048


class Normalisation:
    """ln N for a fixed set of stars, as a function of the model."""

    def __init__(
        self,
        mag_error: NDArray,
        parallax_error: NDArray,
        sin_b: NDArray,
        selection: Selection,
    ) -> None:
        self._axes = (
            ChebyshevAxis(np.log(mag_error + _MAG_ERROR_SOFTENING), 3.5),
            ChebyshevAxis(np.log(parallax_error), 4.0),
            ChebyshevAxis(np.log(sin_b), 3.0 + np.ptp(np.log(sin_b))),
        )
        mag_errors, parallax_errors, sin_bs = (np.exp(a.nodes) for a in self._axes)
        self._nodes = (mag_errors - _MAG_ERROR_SOFTENING, parallax_errors, sin_bs)
        self._blocks = [slice(i, i + _BLOCK) for i in range(0, len(sin_b), _BLOCK)]
        self._star_counts = sum(
            first.T @ rest for first, rest in map(self._weights, self._blocks)
        ).ravel()  # type: ignore[union-attr]

        bright, faint = selection.mag_range
        nodes, weights = unit_rule(math.ceil(6 + 2.5 * (faint - bright)))
        mags = bright + (faint - bright) * nodes
        limits = [nominal_parallax(mags, edge) for edge in selection.abs_range]
        self._window = np.column_stack([mags, (faint - bright) * weights, *limits])
        self._selection = selection
        self._around_tip = graded(2 * self._nodes[0].min(), 1.0, _GRADING)
        self._still_edges = self._edges_of_selection()

    def total(
        self, shape: Shape, law: Any, offset: float, by_offset: bool
    ) -> NDArray[np.float64]:
        """Σ ln N, then its gradient in the order of `star_terms`."""
        return self._star_counts @ self._at_nodes(shape, law, offset, by_offset)

    def per_star(self, shape: Shape, law: Any, offset: float) -> NDArray[np.float64]:
        ln_n = self._at_nodes(shape, law, offset, False)[:, 0]
        ln_n = ln_n.reshape(len(self._nodes[0]), -1)
        blocks = map(self._weights, self._blocks)
        return np.concatenate([(a @ ln_n * rest).sum(axis=1) for a, rest in blocks])

    def _weights(self, rows: slice) -> tuple[NDArray, NDArray]:
        first, second, third = (axis.weights(rows) for axis in self._axes)
        return first, (second[:, :, None] * third[:, None, :]).reshape(len(first), -1)

    def _edges_of_selection(self) -> NDArray[np.float64]:
        """Panel edges in x that resolve the parallax cuts, and span the tails."""
        bright = self._selection.mag_range[0]
        low, high = self._selection.abs_range
        edges = [np.arange(low, high + 60, 1.0), low - np.arange(1, 60, 1.6)]
        for cut in (low, high):
            blur = self._nodes[1].min() / nominal_parallax(bright, cut) / LN_DISTANCE
            edges.append(cut + graded(2.5 * blur, 0.8, _GRADING))
        return np.concatenate(edges)

    def _at_nodes(
        self, shape: Shape, law: Any, offset: float, by_offset: bool
    ) -> NDArray[np.float64]:
        bright, faint = self._selection.mag_range
        nearest = self._window[-1, 3] + 8 * self._nodes[1].max() + abs(offset)
        farthest = 1 / self._window[0, 2] + REACHES * law.reach(self._nodes[2].min())
        first = bright - 10 - 5 * math.log10(farthest)
        last = faint - 10 + 5 * math.log10(nearest)
        edges = np.concatenate([self._still_edges, shape[0] + self._around_tip])
        edges = np.unique(edges.clip(first, last))
        return _ln_normalisation(
            edges, self._window, self._nodes, shape, law, offset, by_offset
        )


@kernel
def _ln_normalisation(
    edges: NDArray,
    window: NDArray,
    nodes: tuple[NDArray, NDArray, NDArray],
    shape: Shape,
    law: Any,
    offset: float,
    by_offset: bool,
) -> NDArray[np.float64]:
    """ln N and its gradient, a row for each (σ_m, σ_ϖ, sin b) node."""
    mag_errors, parallax_errors, sin_bs = nodes
    x, weights = _panel_nodes(edges)
    volumes = _volumes(
        x, weights, window, parallax_errors, sin_bs, law, offset, by_offset
    )
    light = np.empty((5, len(x)))
    result = np.empty((len(mag_errors) * len(volumes), 9))
    for a in range(len(mag_errors)):
        mag_error = mag_errors[a]
        for j in range(len(x)):
            terms = smeared(x[j], mag_error, shape)
            light[0, j], light[1, j], light[2, j], light[3, j], light[4, j] = terms
        for b in range(len(volumes)):
            row = a * len(volumes) + b
            total = by_tip = by_alpha = by_beta = by_gamma = by_shift = 0.0
            by_first = by_second = by_third = 0.0
            for j in range(len(x)):
                total += light[0, j] * volumes[b, 0, j]
                by_tip += light[1, j] * volumes[b, 0, j]
                by_alpha += light[2, j] * volumes[b, 0, j]
                by_beta += light[3, j] * volumes[b, 0, j]
                by_gamma += light[4, j] * volumes[b, 0, j]
                by_shift += light[0, j] * volumes[b, 1, j]
                by_first += light[0, j] * volumes[b, 2, j]
                if len(law) > 1:
                    by_second += light[0, j] * volumes[b, 3, j]
                    by_third += light[0, j] * volumes[b, 4, j]
            total = max(total, 1e-300)
            result[row, 0] = math.log(total)
            sums = (by_tip, by_alpha, by_beta, by_gamma, by_shift)
            for index, value in enumerate(sums + (by_first, by_second, by_third)):  # noqa: RUF005
                result[row, 1 + index] = value / total
    return result


@inline
def _panel_nodes(edges: NDArray) -> tuple[NDArray, NDArray]:
    """Nodes and weights, padded with zero weight to whole vectors."""
    count = (len(edges) - 1) * len(_NODES)
    x, weights = np.empty(-(-count // 32) * 32), np.zeros(-(-count // 32) * 32)
    for j in range(len(x)):
        panel, node = divmod(min(j, count - 1), len(_NODES))
        width = edges[panel + 1] - edges[panel]
        x[j] = edges[panel] + width * _NODES[node]
        weights[j] = width * _WEIGHTS[node] * (j < count)
    return x, weights


@inline
def _volumes(
    x: NDArray,
    weights: NDArray,
    window: NDArray,
    parallax_errors: NDArray,
    sin_bs: NDArray,
    law: Any,
    offset: float,
    by_offset: bool,
) -> NDArray[np.float64]:
    """W, and its derivatives by the offset and by the law's parameters.

    The shape is (σ_ϖ and sin b nodes, term, x). `window` has a row for each node in
    observed magnitude: that magnitude, its weight, and the limits on parallax there.
    """
    size = len(x)
    volumes = np.zeros((len(parallax_errors) * len(sin_bs), 2 + len(law), size))
    stars = np.empty((len(sin_bs), 4, size))
    distance, parallax = np.empty(size), np.empty(size)
    chance, chance_slope = np.empty(size), np.empty(size)
    for row in range(len(window)):
        mag, mag_weight = window[row, 0], window[row, 1]
        low, high = window[row, 2] - offset, window[row, 3] - offset
        for j in range(size):
            distance[j] = exp(LN_DISTANCE * (mag - x[j] - 10))
            parallax[j] = 1 / distance[j]
        for b in range(len(sin_bs)):
            sin_b = sin_bs[b]
            for j in range(size):
                shell = mag_weight * weights[j] * distance[j] ** 3
                density = density_of(law, distance[j], sin_b)
                stars[b, 0, j], stars[b, 1, j] = shell * density[0], shell * density[1]
                if len(law) > 1:
                    stars[b, 2, j] = shell * density[2]
                    stars[b, 3, j] = shell * density[3]
        for k in range(len(parallax_errors)):
            error = parallax_errors[k]
            for j in range(size):
                share, by_mean, _ = chance_between(low, high, parallax[j], error)
                chance[j], chance_slope[j] = share, by_mean
            for b in range(len(sin_bs)):
                node = k * len(sin_bs) + b
                for term in range(1 + len(law)):
                    place = term + (term > 0)
                    for j in range(size):
                        volumes[node, place, j] += chance[j] * stars[b, term, j]
                if by_offset:
                    for j in range(size):
                        volumes[node, 1, j] += chance_slope[j] * stars[b, 0, j]
    return volumes


@inline
def chance_between(
    low: float, high: float, mean: float, error: float
) -> tuple[float, float, float]:
    """That a Gaussian falls between two limits; its slopes by `mean` and ln `error`."""
    z_low, z_high = (low - mean) / error, (high - mean) / error
    at_low, at_high = exp(-0.5 * z_low * z_low), exp(-0.5 * z_high * z_high)
    # Signed tails, so that a small chance is not a difference of two ones.
    tail_low = math.copysign(at_low * tail_ratio(abs(z_low)), z_low)
    tail_high = math.copysign(at_high * tail_ratio(abs(z_high)), z_high)
    between = 1.0 if z_low < 0 <= z_high else 0.0
    slope = (at_low - at_high) / (math.sqrt(2 * math.pi) * error)
    by_ln_error = (z_low * at_low - z_high * at_high) / math.sqrt(2 * math.pi)
    return between + (tail_low - tail_high), slope, by_ln_error
