"""The algebra of one noisy point and one Gaussian component, in any dimension.

Kernels hold both as a *record*: a weight, a vector of D numbers, and the lower
triangle of a D × D covariance, row by row. A point may have a projection R, also row
by row; an empty one is the identity. With V the component's covariance and C the
point's, everything follows from T = R V Rᵀ + C = L diag(d) Lᵀ.
"""

import math
from collections.abc import Sequence
from functools import cache, reduce
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstrung.numerics.unrolled import unrolled

Numbers = list[Any]

_triangle = cache(np.tril_indices)


def to_records(
    weights: NDArray[Any], vectors: NDArray[Any], matrices: NDArray[Any]
) -> NDArray[np.float64]:
    """Records (N, W) from weights (N,), vectors (N, D) and matrices (N, D, D)."""
    rows, columns = _triangle(vectors.shape[1])
    parts = [weights, vectors, matrices[:, rows, columns]]
    return np.ascontiguousarray(np.column_stack(parts))


def record_width(dimension: int) -> int:
    return (dimension + 1) * (dimension + 2) // 2


@cache
def record_slots(dimension: int) -> NDArray[np.intp]:
    """Where each element of the covariance stands in a record; (D, D)."""
    high = np.maximum.outer(*[np.arange(dimension)] * 2)
    low = np.minimum.outer(*[np.arange(dimension)] * 2)
    return 1 + dimension + high * (high + 1) // 2 + low


def _unpack(record: Numbers) -> tuple[Numbers, list[Numbers]]:
    """The vector and the whole matrix."""
    dimension = (math.isqrt(8 * len(record) + 1) - 3) // 2
    matrix = [[record[slot] for slot in row] for row in record_slots(dimension)]
    return record[1 : 1 + dimension], matrix


def _dot(left: Sequence[Any], right: Sequence[Any]) -> Any:
    return sum(map(mul, left, right))


def _rows(projection: Sequence[Any], dimension: int) -> list[Numbers]:
    flat = projection or np.eye(dimension, dtype=int).ravel().tolist()
    return [list(flat[i : i + dimension]) for i in range(0, len(flat), dimension)]


def eliminate(
    point: Numbers, component: Numbers, projection: Sequence[Any] = (), left: int = 1
) -> tuple[Numbers, Numbers, Numbers]:
    """Gaussian elimination of T: the rows of L, the pivots d, and e = L⁻¹(x − Rμ).

    e[j] and d[j] are the residual and variance on axis j, given all earlier axes.
    The last `left` axes are not eliminated from each other: their rows end in their
    covariance. The numbers may be arrays.
    """
    (value, noise), (mean, covariance) = _unpack(point), _unpack(component)
    if projection:
        seen = _rows(projection, len(mean))
        half = [[_dot(row, column) for column in covariance] for row in seen]
        mean = [_dot(row, mean) for row in seen]
        covariance = [[_dot(row, other) for other in half] for row in seen]
    dimension = len(value)
    residuals = [value[j] - mean[j] for j in range(dimension)]
    rows = [
        [noise[i][j] + covariance[i][j] for j in range(i + 1)] for i in range(dimension)
    ]
    for j in range(dimension - left):
        inverse = 1 / rows[j][j]
        column = {i: rows[i][j] for i in range(j + 1, dimension)}
        for i in column:
            rows[i][j] = column[i] * inverse
            residuals[i] -= rows[i][j] * residuals[j]
            for k in range(j + 1, i + 1):
                rows[i][k] -= rows[i][j] * column[k]
    return rows, [row[-1] for row in rows], residuals


def _amplitude(weight: Any, factors: Numbers) -> Any:
    """A root for each pair of axes keeps the product in single precision's range."""
    for j in range(0, len(factors), 2):
        weight *= reduce(mul, factors[j : j + 2]).sqrt()
    return weight


class _Inverse(NamedTuple):
    """Q in T⁻¹ = L⁻ᵀ Q L⁻¹, as diag(scales) times `rows`.

    Q is diagonal but for the last two axes, which one division inverts together.
    """

    scales: Numbers
    rows: list[Numbers]

    def times(self, vector: Numbers) -> Numbers:
        return [scale * _dot(row, vector) for scale, row in zip(*self, strict=True)]


def _solve(
    point: Numbers, component: Numbers, projection: Sequence[Any]
) -> tuple[Numbers, _Inverse, Numbers, Any]:
    """L, Q and e, and the component's weight over √det T."""
    rows, pivots, residuals = eliminate(point, component, projection, left=2)
    if len(rows) == 1:
        inverse = _Inverse([1 / pivots[0]], [[1]])
        return [[]], inverse, residuals, _amplitude(component[0], inverse.scales)
    first, cross, second = pivots[-2], rows[-1][-2], pivots[-1]
    pair, singles = 1 / (first * second - cross * cross), [1 / p for p in pivots[:-2]]
    inverse = _Inverse([*singles, pair, pair], _rows((), len(rows)))
    inverse.rows[-2][-2:], inverse.rows[-1][-2:] = (
        [second, 0 - cross],
        [0 - cross, first],
    )
    lower = [row[: min(i, len(singles))] for i, row in enumerate(rows)]
    return lower, inverse, residuals, _amplitude(component[0] * pair.sqrt(), singles)


@unrolled(2)
def density(
    point: Numbers, component: Numbers, projection: Sequence[Any] = ()
) -> Numbers:
    """The component's weight over √det T, and χ² = (x − Rμ)ᵀ T⁻¹ (x − Rμ)."""
    _, inverse, residuals, amplitude = _solve(point, component, projection)
    return [amplitude, _dot(residuals, inverse.times(residuals))]


@unrolled(4)
def conditional(point: Numbers, component: Numbers) -> Numbers:
    """`density` on all axes but the last; then its residual and variance."""
    _, pivots, residuals = eliminate(point, component)
    inverses = [1 / pivot for pivot in pivots[:-1]]
    chi_square = _dot(list(map(mul, residuals, inverses)), residuals)
    return [_amplitude(component[0], inverses), chi_square, residuals[-1], pivots[-1]]


def _whitened(
    point: Numbers, component: Numbers, projection: Numbers
) -> tuple[list[Numbers], _Inverse, Numbers]:
    """The columns of G = L⁻¹R, then Q, and the pull u = Rᵀ T⁻¹ (x − Rμ).

    The pull's information is J = Rᵀ T⁻¹ R = Gᵀ Q G.
    """
    lower, inverse, residuals, _ = _solve(point, component, projection)
    rows = _rows(projection, len(_unpack(component)[0]))
    columns = [list(column) for column in zip(*rows, strict=True)]
    for column in columns:
        for i in range(1, len(column)):
            column[i] -= _dot(lower[i], column)
    scaled = inverse.times(residuals)
    return columns, inverse, [_dot(column, scaled) for column in columns]


def _add_moments(
    sums: Numbers,
    share: Any,
    vector: Numbers,
    columns: list[Numbers],
    inverse: _Inverse,
) -> Numbers:
    """The record `sums` plus share × (1, v, vvᵀ − Gᵀ Q G)."""
    shared = [share * number for number in vector]
    inverse = inverse._replace(scales=[share * scale for scale in inverse.scales])
    weighted = [inverse.times(column) for column in columns]
    second = [
        shared[i] * vector[j] - _dot(weighted[i], columns[j])
        for i in range(len(vector))
        for j in range(i + 1)
    ]
    return list(map(add, sums, [share, *shared, *second]))


@unrolled()
def accumulate(
    sums: Numbers, point: Numbers, component: Numbers, projection: Numbers, share: Any
) -> Numbers:
    """Add share × (1, u, uuᵀ − J) to the record `sums`."""
    columns, inverse, pull = _whitened(point, component, projection)
    return _add_moments(sums, share, pull, columns, inverse)


@unrolled()
def accumulate_posterior(
    sums: Numbers, point: Numbers, component: Numbers, projection: Numbers, share: Any
) -> Numbers:
    """Add share × (1, b, bbᵀ + V − VJV), where b = μ + Vu, to the record `sums`."""
    columns, inverse, pull = _whitened(point, component, projection)
    mean, covariance = _unpack(component)
    centre = [m + _dot(row, pull) for m, row in zip(mean, covariance, strict=True)]
    rows = list(zip(*columns, strict=True))
    gains = [[_dot(row, other) for other in rows] for row in covariance]
    sums = _add_moments(sums, share, centre, gains, inverse)
    for slot in range(1 + len(mean), len(sums)):
        sums[slot] += share * component[slot]
    return sums
