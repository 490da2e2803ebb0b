"""The E step of Extreme Deconvolution: a pass over the points that keeps only sums."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.unrolled import gather
from firstrung.numerics.vector_math import LOG2_E, exp2, exp2_single, log
from firstrung.xd.gaussians import accumulate, density

BLOCK = 256

# A point whose best χ² is worse than this is evaluated again, relative to that best.
_FAR = 40.0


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
    real, power = (np.float32, exp2_single) if single else (np.float64, exp2)
    factor, last = real(-LOG2_E / 2), real(90 if single else 600)

    def term(amplitude, chi_square):  # type: ignore[no-untyped-def]
        value = amplitude * power(factor * min(chi_square, last))
        return real(0) if chi_square > last else value

    return term


@kernel
def expect_blocks(
    blocks: NDArray[Any],
    components: NDArray[Any],
    zeros: tuple[Any, ...],
    sums: NDArray[np.float64],
    scores: NDArray[np.float64],
) -> float:
    """The weighted sum of the points' scores; NaN if the precision does not suffice.

    Args:
        blocks: the points' records, (blocks, W, BLOCK).
        components: the components' records, (K, W), in the same precision.
        zeros: W zeros in that precision. Its type selects the compiled code.
        sums: (K, W). Σ r (1, u, uuᵀ − T⁻¹) is added, with r the weighted
            responsibility. With no rows, only the scores are computed.
        scores: (blocks, BLOCK). Receives ln p + (D/2) ln 2π of each point.
    """
    count, width = components.shape
    work = _aligned(((count + 3), BLOCK), blocks.dtype)
    totals, nearest, shifts, terms = work[0], work[1], work[2], work[3:]
    least = 1e8 * math.sqrt(np.finfo(blocks.dtype).tiny) ** 1.5
    result = 0.0
    for b in range(len(blocks)):
        start = b * width * BLOCK
        shifts[:] = 0
        for _ in range(2):
            totals[:] = 0
            nearest[:] = np.inf
            for k in range(count):
                component = gather(components, k * width, 1, zeros)
                for i in range(BLOCK):
                    point = gather(blocks, start + i, BLOCK, zeros)
                    amplitude, chi_square = density((point, component))
                    term = _term(amplitude, max(chi_square - shifts[i], zeros[0]))
                    terms[k, i] = term
                    totals[i] += term
                    nearest[i] = chi_square if chi_square < nearest[i] else nearest[i]
            far = 0
            for i in range(BLOCK):
                far += nearest[i] - shifts[i] > _FAR
            if not far:
                break
            for i in range(BLOCK):
                shifts[i] = nearest[i]

        lost = 0
        for i in range(BLOCK):
            lost += not least < totals[i] < np.inf
            scores[b, i] = log(np.float64(totals[i])) - 0.5 * shifts[i]
            result += blocks[b, 0, i] * scores[b, i]
            totals[i] = blocks[b, 0, i] / totals[i]
        if lost:
            return np.nan

        for k in range(len(sums)):
            component = gather(components, k * width, 1, zeros)
            record = zeros
            for i in range(BLOCK):
                point = gather(blocks, start + i, BLOCK, zeros)
                record = accumulate((record, point, component, terms[k, i] * totals[i]))
            for j in range(width):
                sums[k, j] += record[j]
    return result
