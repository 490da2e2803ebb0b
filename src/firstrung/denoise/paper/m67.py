"""The M67 test of Anderson et al. (2018), section 4.5."""

import numpy as np
import pandas as pd

from firstrung.numerics.sphere import galactic

M67_L, M67_B = 215.696, 31.896  # degrees
M67_PARALLAX = 1.152  # mas: the median of its members in Gaia DR3
M67_DISTANCES = 0.8, 0.9  # kpc: the range known before Gaia


def towards_m67(stars: pd.DataFrame, width: float = 1.0) -> pd.DataFrame:
    """All stars, members or not, in a Galactic box `width` degrees wide on the sky."""
    longitude, latitude = galactic(stars["ra"], stars["dec"])
    east, north = (longitude - M67_L) * np.cos(np.radians(M67_B)), latitude - M67_B
    return stars[np.maximum(np.abs(east), np.abs(north)) < width / 2]
