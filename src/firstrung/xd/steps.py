"""The two steps of Extreme Deconvolution (Bovy et al. 2011), in scaled units."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firstrung.errors import FitError
from firstrung.numerics.threads import thread_map
from firstrung.xd.gaussians import record_slots, to_records
from firstrung.xd.kernel import BLOCK, expect_blocks
from firstrung.xd.mixture import Floats
from firstrung.xd.points import Blocks, Points

# A component that reaches to a far outlier is a needle. Rounding would swamp its width,
# were that not held to this share of its variances.
THINNEST = 1e-8

_LEAST_WEIGHT = 1e-15


class Components(NamedTuple):
    """A `Mixture`'s arrays, without the checks that would slow each step."""

    weights: Floats
    means: Floats
    covariances: Floats


@dataclass(frozen=True)
class Expectation:
    """What a pass learns.

    Attributes:
        sums: records (K, W) of Σ r (1, u, uuᵀ − T⁻¹).
        weight: the points' summed weight.
        log_likelihood: their mean ln p, in data units; NaN if precision ran out.
    """

    sums: Floats
    weight: float
    log_likelihood: float


@dataclass(frozen=True)
class Restraint:
    """What keeps components from collapsing.

    Attributes:
        floor: the least standard deviation along each axis, (D,).
        regulariser: gives, from the means, the variances (K, D) of one made-up point
            that each component counts among its members.
    """

    floor: Floats
    regulariser: Callable[[Floats], Floats] | None = None


def expect(
    blocks: Blocks, components: Components, scores: Floats | None = None
) -> Expectation:
    """The E step. With `scores` (blocks, BLOCK) to fill, the sums are left out."""
    weights = np.maximum(components.weights, _LEAST_WEIGHT**2)
    records = to_records(weights, *components[1:]).astype(blocks.records.dtype)
    zeros = (records.dtype.type(0),) * records.shape[1]
    # The chunks depend on the data alone, so the sums do not depend on the threads.
    size = min(max(4, math.ceil(len(blocks) / 8)), 64)
    starts = range(0, len(blocks), size)
    sums = np.zeros((len(starts), len(records) if scores is None else 0, len(zeros)))

    def run(start: int) -> float:
        part = blocks.records[start : start + size]
        out = np.empty((size, BLOCK)) if scores is None else scores[start:]
        return expect_blocks(part, records, zeros, sums[start // size], out)

    weight, constant = blocks.totals.sum(axis=0)
    score = sum(thread_map(run, starts)) + constant
    total = sums.sum(axis=0)
    if not np.isfinite(total).all():
        score = math.nan
    return Expectation(total, weight, score / weight if weight else 0.0)


def log_likelihoods(points: Points, components: Components) -> Floats:
    """ln p of each point, (N,), in data units and double precision."""
    scores = np.empty((points.block_count, BLOCK))
    if math.isnan(expect(points.double, components, scores).log_likelihood):
        raise FitError("the likelihood overflows: some values or errors are absurd")
    return points.in_order(scores + points.double.constants)


def maximise(
    components: Components,
    expectation: Expectation,
    restraint: Restraint,
    *,
    share: float = 1.0,
    memory: float = 1e-9,
) -> Components:
    """The M step.

    Args:
        share: the part of all the data that `expectation` has seen.
        memory: each component also counts this much weight from its present self.
            After a minibatch, that steadies those with few members.
    """
    weights, means, covariances = components
    dimension = means.shape[1]
    sums = expectation.sums
    members = sums[:, 0] + memory
    shifts = np.matvec(covariances, sums[:, 1 : 1 + dimension]) / members[:, None]
    change = covariances @ sums[:, record_slots(dimension)] @ covariances
    covariances = covariances + change / members[:, None, None]
    covariances -= shifts[:, :, None] * shifts[:, None, :]
    if restraint.regulariser:
        made_up = (share / (members + share))[:, None, None]
        target = restraint.regulariser(means + shifts)[:, None, :] * np.eye(dimension)
        covariances += made_up * (target - covariances)
    expected = weights * expectation.weight
    weights = weights * members / (expected + memory) if share < 1 else sums[:, 0]
    return Components(
        np.maximum(weights / weights.sum(), _LEAST_WEIGHT),
        means + shifts,
        raise_to_floor((covariances + covariances.mT) / 2, restraint.floor),
    )


def raise_to_floor(covariances: Floats, floor: Floats) -> Floats:
    """Clip eigenvalues, in units of the floor, at 1: the constrained M step."""
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    least = np.sqrt(np.maximum(floor**2, THINNEST * variances))
    unit = least[:, :, None] * least[:, None, :]
    try:
        np.linalg.cholesky(covariances / unit - np.eye(len(floor)))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(covariances / unit)
        lift = (vectors * np.maximum(1 - values, 0)[:, None, :]) @ vectors.mT
        return covariances + (lift + lift.mT) / 2 * unit
    return covariances


def thinness(covariances: Floats) -> float:
    """The least share of any variance that is left once earlier axes are known."""
    pivots = np.diagonal(np.linalg.cholesky(covariances), axis1=1, axis2=2) ** 2
    return float((pivots / np.diagonal(covariances, axis1=1, axis2=2)).min())
