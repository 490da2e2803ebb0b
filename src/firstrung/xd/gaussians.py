"""The algebra of one noisy point and one Gaussian component, in any dimension.

Kernels hold both as a *record*: a weight, a vector of D numbers, and the lower
triangle of a D × D covariance, row by row. With T = V + C the sum of the two
covariances, everything follows from T = L diag(d) Lᵀ.
"""

import math
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.numerics.unrolled import unrolled

Numbers = list[Any]


def to_records(
    weights: NDArray[Any], vectors: NDArray[Any], matrices: NDArray[Any]
) -> NDArray[np.float64]:
    """Records (N, W) from weights (N,), vectors (N, D) and matrices (N, D, D)."""
    rows, columns = np.tril_indices(vectors.shape[1])
    parts = [weights, vectors, matrices[:, rows, columns]]
    return np.ascontiguousarray(np.column_stack(parts))


def record_width(dimension: int) -> int:
    return (dimension + 1) * (dimension + 2) // 2


def record_slots(dimension: int) -> NDArray[np.intp]:
    """Where each element of the covariance stands in a record; (D, D)."""
    high = np.maximum.outer(*[np.arange(dimension)] * 2)
    low = np.minimum.outer(*[np.arange(dimension)] * 2)
    return 1 + dimension + high * (high + 1) // 2 + low


def _eliminate(point: Numbers, component: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Gaussian elimination of T: the rows of L, the pivots d, and e = L⁻¹(x − μ).

    e[j] and d[j] are the residual and variance on axis j, given all earlier axes.
    """
    dimension = (math.isqrt(8 * len(point) + 1) - 3) // 2
    residuals = [point[j] - component[j] for j in range(1, dimension + 1)]
    rows = [
        [point[slot] + component[slot] for slot in slots[: j + 1]]
        for j, slots in enumerate(record_slots(dimension))
    ]
    for j in range(dimension - 1):
        inverse = 1 / rows[j][j]
        column = {i: rows[i][j] for i in range(j + 1, dimension)}
        for i in column:
            rows[i][j] = column[i] * inverse
            residuals[i] -= rows[i][j] * residuals[j]
            for k in range(j + 1, i + 1):
                rows[i][k] -= rows[i][j] * column[k]
    return rows, [row[-1] for row in rows], residuals


def _density(weight: Any, pivots: Numbers, residuals: Numbers) -> Numbers:
    inverses = [1 / pivot for pivot in pivots]
    # A root for each pair of axes keeps the product within single precision's range.
    for j in range(0, len(pivots), 2):
        weight *= reduce(mul, inverses[j : j + 2]).sqrt()
    squares = (e * inverse * e for e, inverse in zip(residuals, inverses, strict=True))
    return [weight, sum(squares)]


@unrolled(2)
def density(point: Numbers, component: Numbers) -> Numbers:
    """The component's weight over √det T, and χ² = (x − μ)ᵀ T⁻¹ (x − μ)."""
    return _density(component[0], *_eliminate(point, component)[1:])


@unrolled(4)
def conditional(point: Numbers, component: Numbers) -> Numbers:
    """`density` on all axes but the last; then its residual and variance."""
    _, pivots, residuals = _eliminate(point, component)
    known = _density(component[0], pivots[:-1], residuals[:-1])
    return [*known, residuals[-1], pivots[-1]]


@unrolled()
def accumulate(
    sums: Numbers, point: Numbers, component: Numbers, share: Any
) -> Numbers:
    """Add share × (1, u, uuᵀ − T⁻¹), where u = T⁻¹(x − μ), to the record `sums`."""
    rows, pivots, residuals = _eliminate(point, component)
    pulls: dict[int, Any] = {}
    inverse: dict[tuple[int, int], Any] = {}
    for j in reversed(range(len(rows))):
        later = range(j + 1, len(rows))
        pulls[j] = residuals[j] * (1 / pivots[j])
        inverse[j, j] = 1 / pivots[j]
        for i in later:
            inverse[i, j] = 0 - sum(inverse[i, k] * rows[k][j] for k in later)
            inverse[j, i] = inverse[i, j]
        for i in later:
            pulls[j] -= rows[i][j] * pulls[i]
            inverse[j, j] -= rows[i][j] * inverse[i, j]
    axes = range(len(rows))
    terms = [pulls[i] for i in axes]
    terms += [pulls[i] * pulls[j] - inverse[i, j] for i in axes for j in range(i + 1)]
    return [sums[0] + share] + [
        total + share * term for total, term in zip(sums[1:], terms, strict=True)
    ]
