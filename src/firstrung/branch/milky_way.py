"""The Milky Way's thick disc and halo, in Galactocentric coordinates."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.density import HALO_EDGE, SUN_TO_CENTRE
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.vector_math import exp, log

# No star is farther from the Sun, in kpc.
FARTHEST = 3 * HALO_EDGE


class MilkyWay(NamedTuple):
    """Stars per unit volume, relative to the disc at the Sun. Lengths are in kpc.

    The disc is exp(−|z| / scale_height − (R − R₀) / scale_length). The halo is
    halo_ratio (r / R₀)^−halo_slope, with r² = R² + (z / halo_flattening)², and fades by
    exp(−(D / HALO_EDGE)²) so that its stars are finite in number.
    """

    scale_height: float
    scale_length: float
    halo_ratio: float
    halo_slope: float
    halo_flattening: float


@inline
def densities(
    galaxy: MilkyWay, distance: float, sin_b: float, inward: float
) -> tuple[float, float, tuple[float, float, float, float, float]]:
    """The disc, the halo, and the derivative of ln density by each parameter.

    The first two parameters are the disc's and the others the halo's. `inward` is
    cos b cos l.
    """
    height, length, ratio, slope, flattening = galaxy
    z = distance * sin_b
    squared = SUN_TO_CENTRE**2 + distance * (distance - 2 * SUN_TO_CENTRE * inward)
    squared = max(squared - z * z, 0.0)
    heights, lengths = z / height, (math.sqrt(squared) - SUN_TO_CENTRE) / length
    stretched = z * z / (flattening * flattening)
    ln_radius = 0.5 * log((squared + stretched) / SUN_TO_CENTRE**2)
    fading = distance * distance / HALO_EDGE**2
    slopes = (
        heights / height,
        lengths / length,
        1 / ratio,
        -ln_radius,
        slope / flattening * stretched / (squared + stretched),
    )
    return exp(-heights - lengths), ratio * exp(-slope * ln_radius - fading), slopes


@kernel
def along_sight_lines(
    galaxy: MilkyWay, distances: NDArray, sin_b: NDArray, inward: NDArray
) -> NDArray[np.float64]:
    """The densities, of shape (sight lines, disc and halo, distances)."""
    result = np.empty((len(sin_b), 2, len(distances)))
    for line in range(len(sin_b)):
        for j in range(len(distances)):
            disc, halo, _ = densities(galaxy, distances[j], sin_b[line], inward[line])
            result[line, 0, j], result[line, 1, j] = disc, halo
    return result
