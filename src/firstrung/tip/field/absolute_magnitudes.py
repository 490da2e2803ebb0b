"""The distribution of true absolute magnitudes that a fit implies (Fig. 5)."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from firstrung.branch.density import density_of, law_from
from firstrung.branch.luminosity import luminosity_function
from firstrung.branch.milky_way import along_sight_lines
from firstrung.numerics.compiled import kernel
from firstrung.tip.field.giants import COLUMNS, Giants
from firstrung.tip.field.likelihood import OFFSET
from firstrung.tip.field.result import FieldFit
from firstrung.tip.populations.model import Model

STEP = 0.02
_CELLS = 600
_MOST_STARS = 10_000


def absolute_magnitudes(giants: Giants, fit: FieldFit) -> tuple[NDArray, NDArray]:
    """Cell centres, and stars per magnitude: each star's posterior for M, summed."""
    mags, _, posterior = _posteriors(giants, fit)
    return mags, posterior.mean(axis=0) * len(giants) / STEP


def tip_colour(giants: Giants, fit: FieldFit) -> float:
    """The stars' mean V−I, weighted by their chances to lie just below the tip."""
    _, some, posterior = _posteriors(giants, fit)
    return float(np.average(some.stars["colour"], weights=posterior[:, _CELLS // 2]))


def _posteriors(giants: Giants, fit: FieldFit) -> tuple[NDArray, Giants, NDArray]:
    """Cell centres in M, at most _MOST_STARS of the giants, and a row for each.

    The tip lies on a boundary between cells, so that the break is not smeared.
    """
    mags = fit["tip"].value + STEP * (np.arange(_CELLS) - _CELLS // 2 + 0.5)
    some = replace(giants, stars=giants.stars[:: 1 + len(giants) // _MOST_STARS])
    stars = some.stars[list(COLUMNS)].to_numpy()
    mag, mag_error, parallax, parallax_error, sin_b = stars.T[:, :, None]
    distance = 10 ** (0.2 * (mag - mags) - 2)
    parallax_error = parallax_error * fit.values.get("error_scale", 1.0)
    pull = (parallax - fit.values.get(OFFSET, 0.0) - 1 / distance) / parallax_error
    if fit.limits:
        model, below_tip = Model.of(fit.values), mags - fit["tip"].value
        places = along_sight_lines(model.galaxy, distance, some.directions)
        colour = some.stars[["colour"]].to_numpy()
        weight = places[:, 0] * model.disc.density(colour, below_tip)
        weight += places[:, 1] * model.halo.density(colour, below_tip)
    else:
        weight = _densities(
            law_from(fit.density, fit.values), distance, sin_b.flatten()
        )
    weight *= distance**3 * np.exp(
        -0.5 * (pull**2 - (pull**2).min(axis=1, keepdims=True))
    )

    for row, error in zip(weight, mag_error.flat, strict=True):
        gaussian_filter1d(row, error / STEP, output=row, mode="constant", truncate=6)
    posterior = weight * luminosity_function(mags, fit.values)
    return mags, some, posterior / posterior.sum(axis=1, keepdims=True).clip(min=1e-300)


@kernel
def _densities(law: Any, distance: NDArray, sin_b: NDArray) -> NDArray[np.float64]:
    density = np.empty_like(distance)
    for star in range(len(distance)):
        for cell in range(distance.shape[1]):
            density[star, cell] = density_of(law, distance[star, cell], sin_b[star])[0]
    return density
