"""The E step of Extreme Deconvolution: a pass over the points that keeps only sums."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.unrolled import gather, put
from firstrung.numerics.vector_math import LOG2_E, exp, exp2, exp2_unclipped, log
from firstrung.xd.gaussians import accumulate, accumulate_posterior, density

BLOCK = 256


def aligned(shape: tuple[int, ...], real: Any) -> NDArray[Any]:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = 1
    for length in shape:
        size *= length
    spare = np.empty(size + 16, real)
    start = -np.int64(spare.ctypes.data) % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


_aligned = inline(aligned)


def _term(amplitude: Any, chi_square: Any) -> Any:
    """amplitude × exp(−χ²/2), or 0 before it would turn subnormal, which is slow."""


@overload(_term, jit_options={"forceinline": True, "fastmath": {"contract"}})
def _typed_term(amplitude, chi_square):  # type: ignore[no-untyped-def]
    single = amplitude == types.float32
    real, power = (np.float32, exp2_unclipped) if single else (np.float64, exp2)
    factor, last = real(-LOG2_E / 2), real(90 if single else 600)

    def term(amplitude, chi_square):  # type: ignore[no-untyped-def]
        value = amplitude * power(factor * chi_square)
        return real(0) if chi_square > last else value

    return term


@kernel
def expect_blocks(
    blocks: NDArray[Any],
    projections: NDArray[Any],
    components: NDArray[Any],
    shapes: tuple[Any, Any, Any],
    rivals: NDArray[np.float64] | None,
    level: float,
    probing: bool,
    sums: NDArray[np.float64],
    scores: NDArray[np.float64],
) -> float:
    """The weighted sum of the points' scores; NaN if the precision does not suffice.

    Args:
        blocks: the points' records, (blocks, width, BLOCK).
        projections: (blocks, d × D, BLOCK), in the same precision; or with no rows.
        components: the components' records, (K, W), in the same precision.
        shapes: zeros for one of each of those three. Their type selects the code.
        rivals: (blocks, BLOCK). With `level` added, the score under another density,
            which is added to the components'.
        probing: the rivals' density replaces theirs, since it drew the points.
        sums: (K, W). Σ r (1, u, uuᵀ − J) is added, with r the weighted
            responsibility. With no rows, only the scores are computed.
        scores: (blocks, BLOCK). Receives ln p + (d/2) ln 2π of each point.
    """
    count, width = components.shape
    work = _aligned((2 * count + 2, BLOCK), blocks.dtype)
    least = 1e8 * math.sqrt(np.finfo(blocks.dtype).tiny) ** 1.5
    totals, nearest, terms, squares = work[0], work[1], work[2:], work[2 + count :]
    result = 0.0
    for b in range(len(blocks)):
        start, rows = b * blocks.shape[1] * BLOCK, b * projections.shape[1] * BLOCK
        for i in range(BLOCK):
            totals[i], nearest[i] = 0, np.inf
        # Short loops keep the processor busier than one long chain of operations.
        for k in range(count):
            component = gather(components, k * width, 1, shapes[2])
            for i in range(BLOCK):
                point = gather(blocks, start + i, BLOCK, shapes[0])
                projection = gather(projections, rows + i, BLOCK, shapes[1])
                amplitude, square = density((point, component, projection))
                put(terms, k * BLOCK + i, amplitude)
                put(squares, k * BLOCK + i, square)
            for i in range(BLOCK):
                nearest[i] = squares[k, i] if squares[k, i] < nearest[i] else nearest[i]
        for k in range(count):
            for i in range(BLOCK):
                term = _term(terms[k, i], squares[k, i] - nearest[i])
                terms[k, i] = term
                totals[i] += term

        lost = 0
        for i in range(BLOCK):
            lost += not least < totals[i] < np.inf
            score = log(np.float64(totals[i])) - 0.5 * nearest[i]
            totals[i] = blocks[b, 0, i] / totals[i]
            if rivals is not None:
                own, other = score, rivals[b, i] + level
                both = max(own, other) + log(1 + exp(-abs(own - other)))
                score = other if probing else both
                totals[i] *= exp(max(own - score, -50.0))
            scores[b, i] = score
            result += blocks[b, 0, i] * score
        if lost:
            return np.nan

        for k in range(len(sums)):
            component = gather(components, k * width, 1, shapes[2])
            record = shapes[2]
            for i in range(BLOCK):
                point = gather(blocks, start + i, BLOCK, shapes[0])
                projection = gather(projections, rows + i, BLOCK, shapes[1])
                share = terms[k, i] * totals[i]
                record = accumulate((record, point, component, projection, share))
            for j in range(width):
                sums[k, j] += record[j]
    return result


@kernel
def describe_blocks(
    blocks: NDArray[np.float64],
    projections: NDArray[np.float64],
    components: NDArray[np.float64],
    shapes: tuple[Any, Any, Any],
    scores: NDArray[np.float64],
    shares: NDArray[np.float64] | None,
    moments: NDArray[np.float64] | None,
) -> None:
    """What the E step sums over the points, for each point, given its `scores`.

    Args:
        shares: (blocks, K, BLOCK). Receives the responsibilities.
        moments: (blocks, W, BLOCK). The posterior's moments are added, as records.
    """
    count, width = components.shape
    for b in range(len(blocks)):
        start, rows = b * blocks.shape[1] * BLOCK, b * projections.shape[1] * BLOCK
        for k in range(count):
            component = gather(components, k * width, 1, shapes[2])
            for i in range(BLOCK):
                point = gather(blocks, start + i, BLOCK, shapes[0])
                projection = gather(projections, rows + i, BLOCK, shapes[1])
                amplitude, square = density((point, component, projection))
                share = _term(amplitude, square + 2 * scores[b, i])
                if shares is not None:
                    shares[b, k, i] = share
                if moments is not None:
                    pair = (shapes[2], point, component, projection, share)
                    for j, moment in enumerate(accumulate_posterior(pair)):
                        moments[b, j, i] += moment
