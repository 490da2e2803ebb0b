"""Posteriors under a prior in the colour-magnitude diagram: Gaussians in parallax."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.denoise.posterior.batch import Batch
from firstrung.denoise.prior.diagram.features import Observations, observe, screen
from firstrung.denoise.prior.diagram.model import Prior
from firstrung.denoise.screening import OUTSIDE_PRIOR, Flags
from firstrung.numerics.compiled import kernel
from firstrung.numerics.unrolled import gather
from firstrung.numerics.vector_math import exp
from firstrung.xd.gaussians import conditional, to_records
from firstrung.xd.mixture import Floats

_PAIRS_A_BATCH = 32768  # Of a star and a component: their mixtures stay in the cache.
_UNKNOWN = 1e24


def batches(
    stars: pd.DataFrame, prior: Prior, flags: Flags, *, measured: bool
) -> Iterator[Batch]:
    """The posteriors of the rows that have one. `flags` is filled meanwhile."""
    mixture = prior.mixture
    components = to_records(
        mixture.weights, mixture.means, mixture.covariances
    ).T.copy()
    zeros, limits = (0.0,) * len(components), _limits(prior if measured else None)
    populated = np.ones(len(mixture))
    if prior.support:
        members = mixture.weights * prior.support.stars * prior.fits
        populated *= members >= prior.support.least_members

    flags[:] = screen(stars, prior.features)
    rows = np.flatnonzero(flags == "")
    table = stars if len(rows) == len(stars) else stars.iloc[rows]
    seen = observe(table, prior.features, prior.errors)
    if not measured:
        seen.measured[:, 1] = math.sqrt(_UNKNOWN)
    points, outside = _records(seen), _beyond_magnitudes(table, prior) & measured
    size = max(1, _PAIRS_A_BATCH // len(mixture))
    for first in range(0, len(rows), size):
        some = slice(first, first + size)
        mixtures = np.empty((3, len(rows[some]), len(mixture)))
        arguments = (points[some], seen.measured[some], components, zeros)
        _condition(*arguments, populated, limits, mixtures, outside[some])
        yield Batch(rows[some], mixtures)
    flags[rows[outside]] = OUTSIDE_PRIOR


def _beyond_magnitudes(stars: pd.DataFrame, prior: Prior) -> NDArray[np.bool_]:
    if not (prior.support and prior.support.magnitudes):
        return np.zeros(len(stars), bool)
    return ~stars["mag"].between(*prior.support.magnitudes).to_numpy(bool)


def _records(seen: Observations) -> Floats:
    missing = np.isnan(seen.values)
    noise = seen.noise
    if missing.any():
        noise = noise + _UNKNOWN * missing[:, :, None] * np.eye(missing.shape[1])
    return to_records(np.ones(len(noise)), np.where(missing, 0, seen.values), noise)


def _limits(prior: Prior | None) -> tuple[float, float, float]:
    """The support as `_condition` takes it."""
    if prior is None or prior.support is None:
        return math.inf, math.inf, math.inf
    # Wilson and Hilferty's quantile of χ².
    spread = 2 / (9 * prior.mixture.dimension)
    root = 1 - spread - NormalDist().inv_cdf(prior.support.tail) * math.sqrt(spread)
    shift, leap = prior.support.greatest_shift, prior.support.greatest_leap
    return prior.mixture.dimension * root**3, float(shift), float(leap)


@kernel
def _condition(
    points: Floats,
    measured: Floats,
    components: Floats,
    zeros: tuple[float, ...],
    populated: Floats,
    limits: tuple[float, float, float],
    mixtures: Floats,
    outside: NDArray[np.bool_],
) -> None:
    """Each component's photometric parallax, times the star's measured one.

    Args:
        points: the stars' records (N, W), without the parallax's own noise.
        measured: (N, 3): parallax and its error in mas, and y per mas.
        components: the prior's records, transposed, (W, K).
        populated: (K,): 1 for a component that rests on enough stars, else 0.
        limits: the greatest χ² from a populated component, then the greatest shift and
            leap of `Support`; infinite for no checks.
        outside: (N,). Set for a star beyond the limits, or mostly in unpopulated
            components. Its mixture is then its measurement alone, as is that of a star
            for which this was set already.
    """
    width, count = components.shape
    squares, shifts = np.empty(count), np.empty(count)
    for n in range(len(points)):
        point = gather(points, n * width, 1, zeros)
        parallax, error, per_y = measured[n, 0], measured[n, 1], 1 / measured[n, 2]
        weights, means, widths = mixtures[0, n], mixtures[1, n], mixtures[2, n]
        for k in range(count):
            component = gather(components, k, count, zeros)
            amplitude, chi_square, residual, variance = conditional((point, component))
            residual *= per_y
            variance *= per_y * per_y
            inverse = 1 / (variance + error * error)
            root = math.sqrt(inverse)
            weights[k] = amplitude * root
            squares[k] = chi_square + residual * residual * inverse
            shifts[k] = residual * inverse * error
            widths[k] = math.sqrt(variance) * error * root

        # Numbers that are not negative sort like their bits, and integers vectorise.
        bits = squares.view(np.int64)
        nearest = supported = np.float64(np.inf).view(np.int64)
        for k in range(count):
            nearest = min(nearest, bits[k] if weights[k] > 0 else nearest)
            supported = min(supported, bits[k] if populated[k] else supported)
        least = np.int64(nearest).view(np.float64)
        total = share = shift = square = spread = 0.0
        for k in range(count):
            weights[k] *= exp(max(0.5 * (least - squares[k]), -300.0))
            total += weights[k]
            share += weights[k] * populated[k]
            shift += weights[k] * shifts[k]
            square += weights[k] * shifts[k] * shifts[k]
            spread += weights[k] * widths[k] * widths[k]
        for k in range(count):
            weights[k] /= total
            means[k] = parallax - shifts[k] * error

        shift, square = shift / total, square / total
        variance = square - shift * shift + spread / (total * error * error)
        if limits[0] < np.inf and (
            outside[n]
            or np.int64(supported).view(np.float64) > limits[0]
            or share < total / 2
            or square > limits[1] ** 2
            or (shift > 2 and shift * shift > limits[2] ** 2 * variance)
        ):
            outside[n] = True
            weights[:] = 0
            weights[0], means[0], widths[0] = 1, parallax, error
