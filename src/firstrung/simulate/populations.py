"""A magnitude-limited colour-magnitude diagram in (J - Ks, M_J).

Each population is a curved track with skewed scatter and sharp edges, so that no
mixture of Gaussians describes the whole exactly.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Diagram = tuple[np.ndarray, np.ndarray]

# Cumulative share of the population, J - Ks, M_J, and mean brightening with age.
_MAIN_SEQUENCE = np.array(
    [
        (0.000, -0.15, -1.6, 0.50),
        (0.020, -0.06, 0.4, 0.50),
        (0.080, 0.02, 1.4, 0.50),
        (0.220, 0.14, 2.2, 0.60),
        (0.480, 0.24, 2.9, 0.70),
        (0.730, 0.31, 3.4, 0.65),
        (0.870, 0.37, 3.8, 0.40),
        (0.945, 0.45, 4.2, 0.18),
        (0.980, 0.56, 4.7, 0.12),
        (0.993, 0.70, 5.2, 0.10),
        (0.998, 0.82, 5.8, 0.10),
        (1.000, 0.86, 7.0, 0.15),
    ]
).T
# Cumulative share, J - Ks and M_J, from the base of the branch to its tip.
_GIANT_BRANCH = np.array(
    [
        (0.00, 0.53, 1.9),
        (0.12, 0.57, 1.0),
        (0.28, 0.62, 0.0),
        (0.52, 0.70, -1.1),
        (0.74, 0.81, -2.2),
        (0.93, 1.00, -3.7),
        (1.00, 1.20, -5.1),
    ]
).T
BINARY_SHARE = 0.25


def _along(track: np.ndarray, place: np.ndarray) -> list[np.ndarray]:
    return [np.interp(place, track[0], values) for values in track[1:]]


def _main_sequence(rng: np.random.Generator, n: int) -> Diagram:
    """Dwarfs, which brighten towards the turn-off, and their unresolved binaries."""
    colour, absolute, ageing = _along(_MAIN_SEQUENCE, rng.random(n))
    companion = np.sqrt(rng.random(n)) * (rng.random(n) < BINARY_SHARE)
    absolute -= ageing * rng.triangular(0, 0.5, 2.5, n) + 2.5 * np.log10(1 + companion)
    return colour + rng.normal(0, 0.012, n), absolute + rng.normal(0, 0.06, n)


def _subgiants(rng: np.random.Generator, n: int) -> Diagram:
    place = rng.random(n) ** 1.5
    return 0.31 + 0.23 * place, 2.3 - 0.3 * place - rng.gamma(2, 0.18, n)


def _giant_branch(rng: np.random.Generator, n: int) -> Diagram:
    colour, absolute = _along(_GIANT_BRANCH, rng.random(n))
    metal_poor_tail = 0.035 - rng.gamma(2, 0.0175, n)
    return colour + metal_poor_tail, absolute + rng.normal(0, 0.15, n)


def _red_clump(rng: np.random.Generator, n: int) -> Diagram:
    colour = rng.logistic(0.63, 0.02, n)
    return colour, -0.75 - rng.gamma(2, 0.11, n) + rng.normal(0, 0.07, n)


@dataclass(frozen=True)
class Population:
    """`count_slope` is d log10 N / dV: 0.6 in uniform space, less beyond the disc."""

    draw: Callable[[np.random.Generator, int], Diagram]
    share: float
    count_slope: float
    scale_height: float  # kpc
    dispersion: float  # km/s, radial


POPULATIONS = {
    "main sequence": Population(_main_sequence, 0.58, 0.52, 0.25, 27.0),
    "subgiant": Population(_subgiants, 0.05, 0.50, 0.33, 38.0),
    "giant branch": Population(_giant_branch, 0.21, 0.40, 0.40, 40.0),
    "red clump": Population(_red_clump, 0.16, 0.42, 0.33, 35.0),
}
