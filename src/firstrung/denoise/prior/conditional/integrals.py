"""Log-normal distributions of the true parallax, against the noise of its measurement.

Each log-normal is a sum of 16 narrow Gaussians in parallax, at even steps in its
logarithm. The noise is a sum of two Gaussians. Every integral is then in closed form,
for a negative parallax as for one measured to a part in 10,000.

A log-normal has a `mean` and a `width` in ln(ϖ / mas). Arrays are (components, stars).
"""

import math

import numpy as np

from firstrung.denoise.prior.conditional.network import Singles
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.vector_math import LOG2_E, exp, exp2_single, tail_ratio
from firstrung.xd.mixture import Floats

# One error in 25 is 2.5 times the others. Together they have the stated variance.
TAIL_SHARE, _TAIL_WIDTH = 0.04, 2.5
CORE_VARIANCE = 1 / (1 + TAIL_SHARE * (_TAIL_WIDTH**2 - 1))
TAIL_VARIANCE = CORE_VARIANCE * _TAIL_WIDTH**2

# In widths: each node's place, and the blur that joins it to the next.
_STEPS = (np.arange(16) - 7.5) / 2
NODE_WEIGHTS = np.exp(-(_STEPS**2) / 2) / np.exp(-(_STEPS**2) / 2).sum()
_SPREAD = math.sqrt(NODE_WEIGHTS @ _STEPS**2 + 0.3**2)
NODES, BLUR = _STEPS / _SPREAD, 0.3 / _SPREAD
# Averaged over a posterior, these give the slopes of ln L in the mean (times the width)
# and in ln width.
_SCORES = np.array([NODES, NODES**2 / (1 - BLUR**2) - 1]) / (1 - BLUR**2)

single = np.float32


@inline
def _node(mean: single, width: single, place: single) -> tuple[single, single]:
    """The centre and variance of a node's Gaussian."""
    blur = (single(BLUR) * width) ** 2
    centre = exp2_single(single(LOG2_E) * (mean + place * width + single(0.5) * blur))
    return centre, blur * centre * centre


@inline
def _gaussian(square: single, blur: single, noise: single) -> tuple[single, single]:
    """√(2π) times the density, and its slope in ln error."""
    inverse = single(1) / (blur + noise)
    chi_square = min(square * inverse, single(80))
    value = np.sqrt(inverse) * exp2_single(single(-0.5 * LOG2_E) * chi_square)
    return value, value * (chi_square - single(1)) * noise * inverse


@kernel
def densities_at(
    means: Singles, widths: Singles, parallax: Singles, error: Singles
) -> Singles:
    """(4, C, N): the density of the measured parallax under each log-normal, then its
    slopes in the mean (times the width), in ln width and in ln error."""
    out = np.zeros((4, *means.shape), single)
    for c in range(len(means)):
        value, by_mean, by_width, by_error = out[0, c], out[1, c], out[2, c], out[3, c]
        mean, width = means[c], widths[c]
        for j in range(len(NODES)):
            weight = NODE_WEIGHTS[j] / math.sqrt(2 * math.pi)
            core, tail = single(weight * (1 - TAIL_SHARE)), single(weight * TAIL_SHARE)
            place = single(NODES[j])
            first, second = single(_SCORES[0, j]), single(_SCORES[1, j])
            for n in range(len(parallax)):
                centre, blur = _node(mean[n], width[n], place)
                square, noise = (parallax[n] - centre) ** 2, error[n] * error[n]
                a, slope_a = _gaussian(square, blur, single(CORE_VARIANCE) * noise)
                b, slope_b = _gaussian(square, blur, single(TAIL_VARIANCE) * noise)
                both = core * a + tail * b
                value[n] += both
                by_mean[n] += both * first
                by_width[n] += both * second
                by_error[n] += core * slope_a + tail * slope_b
    return out


@inline
def _above(lead: float, blur: float, noise: float) -> tuple[float, float]:
    """The chance that noise leaves a `lead` positive, and its slope in ln error."""
    inverse = 1 / (blur + noise)
    z = lead * math.sqrt(inverse)
    bell = exp(max(-0.5 * z * z, -300.0))
    far = bell * tail_ratio(abs(z))
    slope = -z * bell * noise * inverse / math.sqrt(2 * math.pi)
    return (far if z < 0 else 1 - far), slope


@kernel
def shares_above(
    means: Singles, widths: Singles, edge: Singles, error: Singles
) -> Floats:
    """As `densities_at`, for the chance of a measurement above `edge`."""
    out = np.zeros((4, *means.shape))
    for c in range(len(means)):
        value, by_mean, by_width, by_error = out[0, c], out[1, c], out[2, c], out[3, c]
        mean, width = means[c], widths[c]
        for j in range(len(NODES)):
            weight = NODE_WEIGHTS[j]
            core, tail = weight * (1 - TAIL_SHARE), weight * TAIL_SHARE
            place, first, second = single(NODES[j]), _SCORES[0, j], _SCORES[1, j]
            for n in range(len(edge)):
                centre, blur = _node(mean[n], width[n], place)
                lead, noise = centre - edge[n], error[n] * error[n]
                a, slope_a = _above(lead, blur, CORE_VARIANCE * noise)
                b, slope_b = _above(lead, blur, TAIL_VARIANCE * noise)
                both = core * a + tail * b
                value[n] += both
                by_mean[n] += both * first
                by_width[n] += both * second
                by_error[n] += core * slope_a + tail * slope_b
    return out
