"""The Milky Way's thick disc and halo, in Galactocentric coordinates."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.density import HALO_EDGE, SUN_TO_CENTRE
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.vector_math import exp, log

# No star is farther from the Sun, in kpc.
FARTHEST = 3 * HALO_EDGE


class MilkyWay(NamedTuple):
    """Stars per unit volume, relative to the disc at the Sun. Lengths are in kpc.

    From the centre, x points to the Sun, y along l = 90° and z to the north. The disc
    is exp(−|z| / scale_height − (R − R₀) / scale_length).

    The halo is halo_ratio (r / R₀)^−halo_slope exp(halo_dipole y / r), with
    r² = R² + w² − 2 halo_tilt x w and w = z / halo_flattening. It fades by
    exp(−(D / HALO_EDGE)²), so that its stars are finite in number.
    """

    scale_height: float
    scale_length: float
    halo_ratio: float
    halo_slope: float
    halo_flattening: float
    halo_tilt: float
    halo_dipole: float


NO_SLOPES = (0.0,) * len(MilkyWay._fields)


def directions(sin_b: Any, longitude: Any, north: Any) -> NDArray[np.float64]:
    """A row a star: |sin b|, cos b cos l, cos b sin l and sin b.

    `sin_b` is absolute, and `north` the sign of b. Where that is 0, for unknown, the
    halo's tilt has no effect.
    """
    cos_b, turn = np.sqrt(np.maximum(1 - sin_b**2, 0)), np.radians(longitude)
    inward, ahead = cos_b * np.cos(turn), cos_b * np.sin(turn)
    return np.column_stack([sin_b, inward, ahead, north * sin_b])


@inline
def densities(galaxy: MilkyWay, distance: float, direction: Any) -> Any:
    """The disc, the halo, and the derivative of ln density by each parameter.

    The first two parameters are the disc's and the others the halo's. `direction` is a
    row of `directions`, as a tuple.
    """
    height, length, ratio, slope, flattening, tilt, dipole = galaxy
    x, y = SUN_TO_CENTRE - distance * direction[1], distance * direction[2]
    z, north = distance * direction[0], distance * direction[3] / flattening
    heights = z / height
    lengths = (math.sqrt(x * x + y * y) - SUN_TO_CENTRE) / length
    stretched = z * z / (flattening * flattening)
    squared = x * x + y * y + stretched - 2 * tilt * x * north
    ln_radius, inverse = 0.5 * log(squared / SUN_TO_CENTRE**2), 1 / math.sqrt(squared)
    lopsided = dipole * y * inverse
    steepness = (slope + lopsided) * inverse * inverse
    fading = distance * distance / HALO_EDGE**2
    slopes = (
        heights / height,
        lengths / length,
        1 / ratio,
        -ln_radius,
        steepness * (stretched - tilt * x * north) / flattening,
        steepness * x * north,
        y * inverse,
    )
    halo = ratio * exp(lopsided - slope * ln_radius - fading)
    return exp(-heights - lengths), halo, slopes


@inline
def with_slopes(sums: Any, slopes: Any, disc: float, halo: float) -> Any:
    """Add the `slopes` of `densities`, each weighted by its population's stars."""
    return (
        sums[0] + disc * slopes[0],
        sums[1] + disc * slopes[1],
        sums[2] + halo * slopes[2],
        sums[3] + halo * slopes[3],
        sums[4] + halo * slopes[4],
        sums[5] + halo * slopes[5],
        sums[6] + halo * slopes[6],
    )


@inline
def direction_in(row: NDArray) -> tuple[float, float, float, float]:
    """The last four numbers of a row."""
    return row[-4], row[-3], row[-2], row[-1]


@kernel
def along_sight_lines(
    galaxy: MilkyWay, distances: NDArray, lines: NDArray
) -> NDArray[np.float64]:
    """The densities, of shape (sight lines, disc and halo, distances).

    `lines` are `directions`. `distances` has a row for each, or one for all.
    """
    result = np.empty((len(lines), 2, distances.shape[1]))
    for line in range(len(lines)):
        row, direction = distances[line % len(distances)], direction_in(lines[line])
        for j in range(len(row)):
            disc, halo, _ = densities(galaxy, row[j], direction)
            result[line, 0, j], result[line, 1, j] = disc, halo
    return result
