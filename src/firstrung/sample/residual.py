"""The parallax offset that is left after the Lindegren zero point (Eq. 1)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESIDUAL_ERROR = 0.005  # mas
RESIDUAL_G_RANGE = (10.0, 13.0)  # Where it was fitted; the paper applies it to all.
# Observed minus true parallax without Eq. 1, at the samples' typical G of 11.8.
TYPICAL_RESIDUAL = 0.012  # mas


def residual_offset(g_mag: ArrayLike) -> NDArray[np.float64]:
    """δϖ, in mas. It is negative, and is added: true parallaxes are smaller."""
    return (-10 - 0.9 * (14 - np.asarray(g_mag))) / 1000
