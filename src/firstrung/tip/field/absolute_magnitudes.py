"""The distribution of true absolute magnitudes that a fit implies (Fig. 5)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from firstrung.branch.density import density_of, law_from
from firstrung.branch.luminosity import luminosity_function
from firstrung.numerics.compiled import kernel
from firstrung.tip.field.giants import COLUMNS, Giants
from firstrung.tip.field.likelihood import OFFSET
from firstrung.tip.result import FieldFit

STEP = 0.02
_CELLS = 600
_MOST_STARS = 10_000


def absolute_magnitudes(giants: Giants, fit: FieldFit) -> tuple[NDArray, NDArray]:
    """Cell centres, and stars per magnitude: each star's posterior for M, summed.

    The tip lies on a boundary between cells, so that the break is not smeared.
    """
    mags = fit["tip"].value + STEP * (np.arange(_CELLS) - _CELLS // 2 + 0.5)
    stars = giants.stars[list(COLUMNS)].to_numpy()[:: 1 + len(giants) // _MOST_STARS]
    mag, mag_error, parallax, parallax_error, sin_b = stars.T[:, :, None]
    distance = 10 ** (0.2 * (mag - mags) - 2)
    pull = (parallax - fit.values.get(OFFSET, 0.0) - 1 / distance) / parallax_error
    law = law_from(fit.density, fit.values)
    weight = _densities(law, distance, sin_b.flatten()) * distance**3
    weight *= np.exp(-0.5 * (pull**2 - (pull**2).min(axis=1, keepdims=True)))

    for row, error in zip(weight, mag_error.flat, strict=True):
        gaussian_filter1d(row, error / STEP, output=row, mode="constant", truncate=6)
    posterior = weight * luminosity_function(mags, fit.values)
    posterior /= posterior.sum(axis=1, keepdims=True)
    return mags, posterior.mean(axis=0) * len(giants) / STEP


@kernel
def _densities(law: Any, distance: NDArray, sin_b: NDArray) -> NDArray[np.float64]:
    density = np.empty_like(distance)
    for star in range(len(distance)):
        for cell in range(distance.shape[1]):
            density[star, cell] = density_of(law, distance[star, cell], sin_b[star])[0]
    return density
