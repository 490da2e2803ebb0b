"""The true three-dimensional reddening of the simulated TGAS sky."""

import numpy as np

SCALE_HEIGHT = 0.12  # kpc
MIDPLANE_RATE = 0.30  # mag of E(B-V) per kpc
LOCAL_BUBBLE = 0.07  # kpc; the Sun sits in a cavity


def true_reddening(direction: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """E(B-V) out to `distance` (kpc) along Galactic unit vectors of shape (3, ...).

    The layer thins exponentially with height, and is patchy on the sky.
    """
    x, y, z = direction
    patches = np.sin(7 * x + 3 * y + 9 * z) * np.sin(4 * x - 8 * y + 5 * z + 1)
    depth = SCALE_HEIGHT / np.maximum(np.abs(z), 1e-6)
    path = np.maximum(distance - LOCAL_BUBBLE, 0)
    return (
        -MIDPLANE_RATE
        * np.exp(0.7 * patches + 0.3 * x)
        * depth
        * np.expm1(-path / depth)
    )
