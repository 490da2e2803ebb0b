"""A thick disc and a halo of giants, each with a spread in metallicity.

The densities are written here anew, and the colours follow another law than the one
that is fitted, so that these stars test the fit.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.branch.random_magnitudes import count_between, draw_magnitudes

_SUN, _SCALE_LENGTH = 8.2, 2.5  # kpc
_HALO_RATIO, _HALO_SLOPE, _HALO_FLATTENING = 0.02, 3.0, 0.6
# Mean and standard deviation of [Fe/H], in the disc and in the halo.
_METALLICITIES = np.array([(-0.65, 0.25), (-1.55, 0.3)])
_CELL = 0.02
_MODULI = np.arange(5.0, 20.0, _CELL)
_BATCH = 1 << 16


def draw_giants(
    count: int,
    truth: Mapping[str, float],
    *,
    mag_range: tuple[float, float],
    faintest: float,
    sin_b_min: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Giants of M_I up to `faintest`, whose true I lies in `mag_range`.

    `truth` holds tip, alpha, beta, gamma and the disc's scale_height. Returns
    absolute_mag, distance (kpc), mag, sin_b (absolute), l, is_halo and colour (V−I).
    """

    def limits(modulus: NDArray) -> tuple[NDArray, NDArray]:
        bright, faint = ((mag - modulus).clip(max=faintest) for mag in mag_range)
        return bright, faint

    def stars_at(modulus: NDArray, sin_b: NDArray, turn: NDArray) -> NDArray:
        distance = 10 ** (0.2 * modulus - 2)
        shell = distance**3 * count_between(truth, *limits(modulus))
        return shell * _densities(distance, sin_b, turn, truth["scale_height"])

    # Both populations are densest towards the centre, at the lowest latitude.
    ends = (_MODULI, _MODULI + _CELL)
    most = np.max(
        [stars_at(m, np.array(sin_b_min), np.zeros(1)).sum(0) for m in ends], 0
    )
    batches: list[pd.DataFrame] = []
    while sum(map(len, batches)) < count or not batches:
        cell = rng.choice(len(most), _BATCH, p=most / most.sum())
        modulus = _MODULI[cell] + _CELL * rng.random(_BATCH)
        sin_b, turn = rng.uniform(sin_b_min, 1, _BATCH), rng.uniform(0, 360, _BATCH)
        disc, halo = stars_at(modulus, sin_b, turn)
        rank = rng.random(_BATCH) * most[cell]
        drawn = {"modulus": modulus, "sin_b": sin_b, "l": turn, "is_halo": rank > disc}
        batches.append(pd.DataFrame(drawn)[rank < disc + halo])
    stars = pd.concat(batches, ignore_index=True)[:count]
    modulus = stars.pop("modulus").to_numpy()
    absolute = draw_magnitudes(count, truth, *limits(modulus), rng)
    metallicity = rng.normal(*_METALLICITIES[stars["is_halo"].to_numpy(int)].T)
    return stars.assign(
        absolute_mag=absolute,
        distance=10 ** (0.2 * modulus - 2),
        mag=absolute + modulus,
        colour=_colours(absolute - truth["tip"], metallicity, rng),
    )


def _densities(
    distance: NDArray, sin_b: NDArray, turn: NDArray, height: float
) -> NDArray:
    z, flat = distance * sin_b, distance * np.sqrt(1 - sin_b**2)
    radius = np.abs(_SUN - flat * np.exp(1j * np.radians(turn)))
    disc = np.exp(-z / height - (radius - _SUN) / _SCALE_LENGTH)
    halo = (np.hypot(radius, z / _HALO_FLATTENING) / _SUN) ** -_HALO_SLOPE
    return np.array([disc, _HALO_RATIO * halo])


def _colours(
    below_tip: NDArray, metallicity: NDArray, rng: np.random.Generator
) -> NDArray:
    """V−I on a hyperbola, up to the colour at the tip of Bellazzini et al. (2001).

    The asymptotic giants above it are redder at once, as in the galaxies.
    """
    metallicity = metallicity.clip(-2.1, -0.2)
    at_tip = np.polyval([0.581, 2.472, 4.013], metallicity)
    base = 0.82 + 0.05 * metallicity
    falling = 1 / (1 + below_tip.clip(min=0) * (at_tip - base) ** 0.6 / 1.4)
    asymptotic = (1.1 - 0.4 * below_tip) * rng.lognormal(0, 0.1, len(below_tip))
    colour = base + (at_tip - base) * np.where(below_tip > 0, falling, asymptotic)
    return rng.normal(colour, 0.025).clip(max=3.6)
