"""The two steps of Extreme Deconvolution (Bovy et al. 2011), in scaled units."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstrung.numerics.threads import thread_map
from firstrung.xd.gaussians import record_slots, to_records
from firstrung.xd.kernel import BLOCK, expect_blocks
from firstrung.xd.mixture import Floats, Mixture
from firstrung.xd.points import Blocks

# A component that reaches to a far outlier is a needle. Rounding would swamp its width,
# were that not held to this share of its variances.
THINNEST = 1e-8

_LEAST_WEIGHT = 1e-15
_LEAST_TASK = 512  # Blocks × components: less work does not repay the call.


class Components(NamedTuple):
    """A `Mixture`'s arrays, without the checks that would slow each step.

    Attributes:
        background: the share of all points that is uniform. `weights` divide the rest.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    background: float = 0.0

    @classmethod
    def scaled(
        cls, mixture: Mixture, frame: Floats, background: float = 0.0
    ) -> "Components":
        centre, scale = frame
        scaled = mixture.transformed(1 / scale, -centre / scale)
        return cls(scaled.weights, scaled.means, scaled.covariances, background)


class Held(NamedTuple):
    """Which parameters are fixed: a flag (K,) for each component."""

    weights: NDArray[np.bool_]
    means: NDArray[np.bool_]
    covariances: NDArray[np.bool_]


@dataclass(frozen=True)
class Expectation:
    """What a pass learns.

    Attributes:
        sums: records (K, W) of Σ r (1, u, uuᵀ − J).
        weight: the points' summed weight.
        log_likelihood: their mean ln p, in data units; NaN if precision ran out.
    """

    sums: Floats
    weight: float
    log_likelihood: float


@dataclass(frozen=True)
class Restraint:
    """What keeps components from collapsing, or from moving at all.

    Attributes:
        floor: the least standard deviation along each axis, (D,).
        regulariser: gives, from the means, the variances (K, D) of one made-up point
            that each component counts among its members.
        free_background: whether the background's share is fitted.
    """

    floor: Floats
    regulariser: Callable[[Floats], Floats] | None = None
    held: Held | None = None
    free_background: bool = False


def kernel_arguments(blocks: Blocks, components: Components) -> tuple[Any, Any]:
    """The components' records, and the shapes that select the compiled code."""
    weights = np.maximum(components.weights, _LEAST_WEIGHT**2)
    weights *= 1 - components.background
    records = to_records(weights, *components[1:3]).astype(blocks.records.dtype)
    arrays = (blocks.records, blocks.projections, records)
    return records, tuple((records.dtype.type(0),) * array.shape[1] for array in arrays)


def chunk_edges(blocks: Blocks, count: int) -> list[int]:
    """For `count` components. They do not depend on the threads, so nor do the sums."""
    size = min(max(4, _LEAST_TASK // count, math.ceil(len(blocks) / 8)), 64)
    return [*range(0, len(blocks), size), len(blocks)]


def sum_chunks(
    blocks: Blocks,
    components: Components,
    edges: Sequence[int],
    scores: Floats | None = None,
    probing: bool = False,
) -> tuple[Floats, float]:
    """`expect_blocks` between `edges`: the sums (chunks, K, W), and the whole score."""
    records, shapes = kernel_arguments(blocks, components)
    count, width = records.shape
    sums = np.zeros((len(edges) - 1, count if scores is None else 0, width))
    rivals = blocks.rivals if probing or components.background else None
    level = 0.0 if probing or rivals is None else math.log(components.background)

    def run(chunk: int) -> float:
        part = slice(edges[chunk], edges[chunk + 1])
        points = blocks.records[part]
        return expect_blocks(
            *(points, blocks.projections[part], records, shapes),
            *(None if rivals is None else rivals[part], level, probing, sums[chunk]),
            np.empty((len(points), BLOCK)) if scores is None else scores[part],
        )

    return sums, sum(thread_map(run, range(len(sums))))


def expect(
    blocks: Blocks, components: Components, scores: Floats | None = None
) -> Expectation:
    """The E step. With `scores` (blocks, BLOCK) to fill, the sums are left out."""
    edges = chunk_edges(blocks, len(components.weights))
    sums, score = sum_chunks(blocks, components, edges, scores)
    weight, constant = blocks.totals.sum(axis=0)
    total = sums.sum(axis=0)
    score = score + constant if np.isfinite(total).all() else math.nan
    return Expectation(total, weight, score / weight if weight else 0.0)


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
    weights, means, covariances, background = components
    dimension = means.shape[1]
    sums = expectation.sums
    members = sums[:, 0] + memory
    shifts = np.matvec(covariances, sums[:, 1 : 1 + dimension]) / members[:, None]
    if restraint.held:
        shifts[restraint.held.means] = 0
    change = covariances @ sums[:, record_slots(dimension)] @ covariances
    covariances = covariances + change / members[:, None, None]
    covariances -= shifts[:, :, None] * shifts[:, None, :]
    if restraint.regulariser:
        made_up = (share / (members + share))[:, None, None]
        target = restraint.regulariser(means + shifts)[:, None, :] * np.eye(dimension)
        covariances += made_up * (target - covariances)
    expected = weights * expectation.weight * (1 - background)
    weights = weights * members / (expected + memory) if share < 1 else sums[:, 0]
    if restraint.free_background:
        # A minibatch that happens to hold none must not end the background.
        rest = max(expectation.weight - sums[:, 0].sum(), 0.1 * memory)
        background = min(rest / expectation.weight, 1 - THINNEST)
    moved = Components(
        np.maximum(weights / weights.sum(), _LEAST_WEIGHT),
        means + shifts,
        raise_to_floor((covariances + covariances.mT) / 2, restraint.floor),
        background,
    )
    return hold(moved, components, restraint.held)


def hold(moved: Components, before: Components, held: Held | None) -> Components:
    """`moved`, with what is held as `before`. Free weights share what is left."""
    if held is None:
        return moved
    weights, free = before.weights.copy(), ~held.weights
    weights[free] = (
        moved.weights[free] / moved.weights[free].sum() * weights[free].sum()
    )
    return Components(
        weights,
        np.where(held.means[:, None], before.means, moved.means),
        np.where(
            held.covariances[:, None, None], before.covariances, moved.covariances
        ),
        moved.background,
    )


def least_widths(covariances: Floats, floor: Floats) -> Floats:
    """Of each component along each axis, (K, D)."""
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    return np.sqrt(np.maximum(floor**2, THINNEST * variances))


def raise_to_floor(covariances: Floats, floor: Floats) -> Floats:
    """Clip eigenvalues, in units of the floor, at 1: the constrained M step."""
    least = least_widths(covariances, floor)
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
