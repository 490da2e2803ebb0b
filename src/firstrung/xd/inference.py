"""What a mixture says of each point: its density, its component and its true place."""

import numpy as np
from numpy.typing import ArrayLike

from firstrung.errors import FitError
from firstrung.numerics.threads import thread_map
from firstrung.xd.gaussians import record_slots, record_width
from firstrung.xd.kernel import BLOCK, describe_blocks
from firstrung.xd.mixture import Floats, Mixture
from firstrung.xd.points import Blocks, Points
from firstrung.xd.steps import Components, chunk_edges, expect, kernel_arguments


def score_samples(
    mixture: Mixture, values: ArrayLike, noise: ArrayLike | None = None
) -> Floats:
    """ln p of each noisy point under `mixture`, (N,); arguments as for `Points`."""
    points = Points(values, noise)
    points.check_dimension(mixture)
    return log_likelihoods(points, Components.scaled(mixture, points.frame))


def log_likelihoods(points: Points, components: Components) -> Floats:
    """ln p of each point, (N,), in data units and double precision."""
    blocks = points.double
    return points.in_order(kernel_scores(blocks, components) + blocks.constants)


def kernel_scores(blocks: Blocks, components: Components) -> Floats:
    scores = np.empty((len(blocks), BLOCK))
    if np.isnan(expect(blocks, components, scores).log_likelihood):
        raise FitError("the likelihood overflows: some values or errors are absurd")
    return scores


def memberships(points: Points, components: Components) -> Floats:
    """Each point's chance of each component, and last of any background; (N, K)."""
    blocks, count = points.double, len(components.weights)
    shares = np.empty((len(blocks), count + (blocks.rivals is not None), BLOCK))
    scores = _describe(blocks, components, shares, None)
    if blocks.rivals is not None:
        with np.errstate(divide="ignore"):
            shares[:, -1] = np.exp(
                blocks.rivals + np.log(components.background) - scores
            )
    return points.in_order(shares)


def posterior_moments(points: Points, components: Components) -> tuple[Floats, Floats]:
    """Each true point's mean (N, D) and covariance (N, D, D), background apart."""
    dimension = points.dimension
    moments = np.zeros((points.block_count, record_width(dimension), BLOCK))
    _describe(points.double, components._replace(background=0.0), None, moments)
    records = points.in_order(moments / moments[:, :1])
    means, covariances = (
        records[:, 1 : 1 + dimension],
        records[:, record_slots(dimension)],
    )
    covariances -= means[:, :, None] * means[:, None, :]
    axes = np.arange(dimension)  # Without noise, rounding leaves variances below zero.
    covariances[:, axes, axes] = np.maximum(covariances[:, axes, axes], 0)
    covariances *= np.outer(points.scale, points.scale)
    return means * points.scale + points.centre, covariances


def _describe(
    blocks: Blocks,
    components: Components,
    shares: Floats | None,
    moments: Floats | None,
) -> Floats:
    """Fill `shares` or `moments`, and give the kernel's scores."""
    scores = kernel_scores(blocks, components)
    edges = chunk_edges(blocks, len(components.weights))
    arguments = kernel_arguments(blocks, components)

    def run(part: slice) -> None:
        outputs = (None if out is None else out[part] for out in (shares, moments))
        some = blocks[part]
        describe_blocks(
            some.records, some.projections, *arguments, scores[part], *outputs
        )

    thread_map(run, map(slice, edges, edges[1:]))
    return scores
