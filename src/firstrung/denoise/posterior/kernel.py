"""Summaries of posteriors that are mixtures of Gaussians, cut to a window.

The mixtures are one array (3, stars, K) of weights, means and widths. Every summary is
in closed form, or inverts one; none needs a grid.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.vector_math import LOG2_E, exp, exp2_single, tail_ratio
from firstrung.xd.mixture import Floats

# A posterior with less than this inside the window (6σ) contradicts the window.
LEAST_MASS = 1e-9
# The columns that `summarise` fills: the mass within the window, the mean and standard
# deviation, whether there are two modes, the mass above the window, and the quantiles.
MASS, MEAN, STD, TWO_MODES, ABOVE, QUANTILES = range(6)

_PEAK = 1 / math.sqrt(2 * math.pi)
_NEGLIGIBLE = 1e-8
_FAR = 9  # A Gaussian has nothing beyond this many widths.
_LANES = 16
_MODE_GRID = 64


@inline
def _tail(z: float) -> tuple[float, float]:
    """The standard normal's mass above z, and its density at z."""
    bell = exp(max(-0.5 * z * z, -300.0))
    far = bell * tail_ratio(abs(z))
    return (far if z > 0 else 1.0 - far), _PEAK * bell


@inline
def _cut(mixtures: Floats, n: int, low: float, high: float, kept: Floats) -> Any:
    """Fill `kept` with star n's components that matter: weight, mean and 1 / width.

    Returns their number, padded to whole vectors; the mass within the window, by which
    the weights are divided; their mass above it; and the mean and standard deviation.
    """
    weights, means, widths = mixtures[0, n], mixtures[1, n], mixtures[2, n]
    masses = kept[3]
    origin, near = 0.0, 0
    for k in range(len(weights)):
        origin += weights[k] * means[k]
        near += means[k] - _FAR * widths[k] < low
    mass = first = second = 0.0
    for k in range(len(weights)):
        masses[k] = whole = 0.0 if near else weights[k]
        mass += whole
        first += whole * (means[k] - origin)
        second += whole * ((means[k] - origin) ** 2 + widths[k] ** 2)
    for edge, sign, matters in ((low, 1.0, near > 0), (high, -1.0, high < np.inf)):
        for k in range(len(weights) if matters else 0):
            above, density = _tail((edge - means[k]) / widths[k])
            weight, offset, width = sign * weights[k], means[k] - origin, widths[k]
            masses[k] += weight * above
            mass += weight * above
            first += weight * (offset * above + width * density)
            second += weight * (
                (offset * offset + width * width) * above
                + width * density * (offset + edge - origin)
            )
    count = 0
    for k in range(len(weights)):
        at = np.uint64(count)
        kept[0, at], kept[1, at], kept[2, at] = weights[k], means[k], widths[k]
        count += masses[k] > _NEGLIGIBLE * mass
    while count % _LANES:
        kept[0, count], kept[1, count], kept[2, count] = 0.0, 0.0, 1.0
        count += 1
    for k in range(count):
        kept[0, k] /= mass
        kept[2, k] = 1 / kept[2, k]
    beyond = _above(kept, count, high)[0] if high < np.inf else 0.0
    first /= mass
    return count, mass, beyond, origin + first, math.sqrt(second / mass - first * first)


@inline
def _above(kept: Floats, count: int, x: float) -> tuple[float, float, float]:
    """The mass above x, the density at x, and its slope."""
    mass = density = slope = 0.0
    for k in range(count):
        z = (x - kept[1, k]) * kept[2, k]
        above, bell = _tail(z)
        mass += kept[0, k] * above
        bell *= kept[0, k] * kept[2, k]
        density += bell
        slope -= bell * z * kept[2, k]
    return mass, density, slope


@inline
def _quantile(
    kept: Floats, cut: Any, low: float, high: float, level: float, deviate: float
) -> float:
    """Halley's method, from `deviate` standard deviations off the mean."""
    count, _, beyond, mean, std = cut
    odds = math.sqrt(level / (1 - level))  # Cantelli's inequality gives the bracket.
    low, high = max(low, mean - std / odds), min(high, mean + std * odds)
    target, close = beyond + 1 - level, 3e-3 * min(level, 1 - level)
    x = mean + std * deviate
    for _ in range(100):
        if not low < x < high:
            x = 0.5 * (low + high)
        mass, density, slope = _above(kept, count, x)
        if mass > target:
            low = x
        else:
            high = x
        step = (mass - target) / density
        bend = 0.5 * step * slope / density
        x += step / (1 + max(bend, -0.5))
        if abs(mass - target) < close and abs(bend) < 3e-3:
            break
    return min(max(x, low), high)


@inline
def _has_two_modes(
    kept: Floats, count: int, low: float, high: float, curves: NDArray[np.float32]
) -> bool:
    """Whether a dip to half the lower peak parts two masses of at least 5% each."""
    step = (high - low) / (_MODE_GRID - 1)
    curve, later = curves[0], curves[1]
    centres, heights, factors = curves[2], curves[3], curves[4]
    # Apart from the sum, in loops without a branch.
    chosen = np.uint64(0)
    for k in range(count):
        centres[chosen] = (kept[1, k] - low) / step
        heights[chosen], factors[chosen] = kept[0, k], kept[2, k] * step
        chosen += np.uint64(kept[0, k] > 1e-3)
    for j in range(chosen):
        # In grid steps, blurred by half of one so that no narrow peak is missed.
        inverse = np.float32(1) / (np.float32(0.25) + np.float32(1) / factors[j] ** 2)
        heights[j] *= np.sqrt(inverse)
        factors[j] = np.float32(-0.5 * LOG2_E) * inverse
    curve[:_MODE_GRID] = 0
    for j in range(chosen):
        centre, height, factor = centres[j], heights[j], factors[j]
        for i in range(_MODE_GRID):
            offset = np.float32(np.int32(i)) - centre
            power = max(factor * offset * offset, np.float32(-60))
            curve[i] += height * exp2_single(power)
    peak = total = np.float32(0)
    for i in range(_MODE_GRID - 1, -1, -1):
        later[i] = peak = max(peak, curve[i])
        total += curve[i]
    peak = before = np.float32(0)
    for i in range(_MODE_GRID):
        peak = max(peak, curve[i])
        before += curve[i]
        if 2 * curve[i] < min(peak, later[i]) and 0.05 < before / total < 0.95:
            return True
    return False


@kernel
def summarise(
    mixtures: Floats,
    low: float,
    high: float,
    levels: Floats,
    deviates: Floats,
    find_modes: bool,
    out: Floats,
) -> None:
    """Fill `out` (N, QUANTILES + L), for L `levels`.

    `deviates` are the standard normal's quantiles at `levels`. Where the mass is under
    `LEAST_MASS`, the rest is NaN.
    """
    kept = np.empty((4, mixtures.shape[2] + _LANES))
    curves = np.empty((5, max(_MODE_GRID, kept.shape[1])), np.float32)
    for n in range(len(out)):
        cut = _cut(mixtures, n, low, high, kept)
        count, mass, _, mean, std = cut
        out[n] = np.nan
        out[n, MASS] = mass
        if not mass >= LEAST_MASS:
            continue
        out[n, MEAN], out[n, STD], out[n, ABOVE] = mean, std, 0.0
        for k in range(mixtures.shape[2] if high < np.inf else 0):
            deviate = (high - mixtures[1, n, k]) / mixtures[2, n, k]
            out[n, ABOVE] += mixtures[0, n, k] * _tail(deviate)[0]
        if find_modes:
            # A mode with 5% of the mass lies within 4.4 standard deviations.
            ends = max(low, mean - 4.5 * std), min(high, mean + 4.5 * std)
            out[n, TWO_MODES] = _has_two_modes(kept, count, ends[0], ends[1], curves)
        for j, level in enumerate(levels):
            out[n, QUANTILES + j] = _quantile(kept, cut, low, high, level, deviates[j])


@kernel
def invert(mixtures: Floats, low: float, high: float, levels: Floats) -> None:
    """Replace each star's own `levels` (N, L) by its quantiles at them."""
    kept = np.empty((4, mixtures.shape[2] + _LANES))
    for n in range(len(levels)):
        cut = _cut(mixtures, n, low, high, kept)
        for j, level in enumerate(levels[n]):
            deviate = 4.91 * (level**0.14 - (1 - level) ** 0.14)  # Nearly Φ⁻¹(level).
            levels[n, j] = (
                _quantile(kept, cut, low, high, level, deviate)
                if cut[1] >= LEAST_MASS
                else np.nan
            )


@kernel
def densities(
    mixtures: Floats, low: float, high: float, grid: Floats, out: Floats
) -> None:
    """Fill `out` (N, G) with the density per mas at the ascending `grid`."""
    kept = np.empty((4, mixtures.shape[2] + _LANES))
    for n in range(len(out)):
        count, mass, _, _, _ = _cut(mixtures, n, low, high, kept)
        out[n] = 0.0 if mass >= LEAST_MASS else np.nan
        for k in range(count if mass >= LEAST_MASS else 0):
            mean, inverse = kept[1, k], kept[2, k]
            height = _PEAK * kept[0, k] * inverse
            first = np.searchsorted(grid, max(low, mean - 10 / inverse))
            last = np.searchsorted(grid, min(high, mean + 10 / inverse), "right")
            places, row = grid[first:last], out[n, first:last]
            for i in range(len(places) if height else 0):
                z = (places[i] - mean) * inverse
                row[i] += height * exp(-0.5 * z * z)
