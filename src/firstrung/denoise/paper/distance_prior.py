"""Parallaxes under an exponentially declining space density, for comparison.

The prior on distance is r² exp(-r / L) (Anderson et al. 2018, section 5.1). With the
Jacobian 1 / ϖ² it is ϖ⁻⁴ exp(-1 / ϖL) in parallax, and ϖ⁻³ exp(-1 / ϖL) in ln ϖ.
"""

import numpy as np
from numpy.typing import ArrayLike

from firstrung.denoise.settings import SCALE_LENGTH
from firstrung.errors import InputError
from firstrung.numerics.threads import thread_map

_CHUNK = 1024
_NEGLIGIBLE = 30.0  # In ln density, below the peak.


def distance_prior_moments(
    parallax: ArrayLike, parallax_error: ArrayLike, scale_length: float = SCALE_LENGTH
) -> tuple[np.ndarray, np.ndarray]:
    """Posterior mean and standard deviation of each parallax (mas); NaN if unusable."""
    if not scale_length > 0:
        raise InputError(f"the scale length must be positive, not {scale_length}")
    value, error = np.broadcast_arrays(
        np.asarray(parallax, float), np.asarray(parallax_error, float)
    )
    rows = np.flatnonzero(np.isfinite(value) & np.isfinite(error) & (error > 0))
    moments = np.full((2, value.size), np.nan)

    def fill(start: int) -> None:
        part = rows[start : start + _CHUNK]
        moments[:, part] = _moments(value.flat[part], error.flat[part], scale_length)

    thread_map(fill, range(0, rows.size, _CHUNK))
    return moments[0].reshape(value.shape), moments[1].reshape(value.shape)


def _moments(value: np.ndarray, error: np.ndarray, length: float) -> np.ndarray:
    """A sum over even steps in ln ϖ, after two coarse ones that find where it lies."""
    # The prior can raise a parallax by (σ² / L)^⅓ at most.
    low = np.log(np.maximum(value - 12 * error, 1e-6 / length))
    high = np.log(np.maximum(value, 0) + 10 * error + 2 * np.cbrt(error**2 / length))
    for count in (24, 24, 72):
        nodes, step = np.linspace(low, high, count, retstep=True)
        grid = np.exp(nodes)
        density = -3 * nodes - 1 / (length * grid) - 0.5 * ((grid - value) / error) ** 2
        density -= density.max(axis=0)
        matters = density > -_NEGLIGIBLE
        low = low + step * (matters.argmax(axis=0) - 1)
        high = high - step * (matters[::-1].argmax(axis=0) - 1)
    weights = np.exp(np.maximum(density, -2 * _NEGLIGIBLE))
    weights /= weights.sum(axis=0)
    mean = (weights * grid).sum(axis=0)
    return np.array([mean, np.sqrt((weights * (grid - mean) ** 2).sum(axis=0))])
