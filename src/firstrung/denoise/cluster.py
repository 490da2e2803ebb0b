"""The M67 test of Anderson et al. (2018), section 4.5."""

import numpy as np
import pandas as pd
from astropy.coordinates import SkyCoord

M67 = SkyCoord(215.696, 31.896, unit="deg", frame="galactic")
M67_PARALLAX = 1.152  # mas: the median of its members in Gaia DR3
M67_DISTANCES = 0.8, 0.9  # kpc: the range known before Gaia


def towards_m67(stars: pd.DataFrame, width: float = 1.0) -> pd.DataFrame:
    """All stars, members or not, in a Galactic box `width` degrees wide on the sky."""
    near = stars[(stars["dec"] - M67.icrs.dec.deg).abs() < width]
    places = SkyCoord(near["ra"].to_numpy(), near["dec"].to_numpy(), unit="deg")
    offsets = M67.spherical_offsets_to(places.galactic)
    return near[np.abs([angle.deg for angle in offsets]).max(axis=0) < width / 2]
