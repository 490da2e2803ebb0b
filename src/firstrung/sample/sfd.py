"""Reddening from the map of Schlegel, Finkbeiner & Davis (1998), on disk."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from astropy.io import fits
from astropy.wcs import WCS, FITSFixedWarning
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import map_coordinates

from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.numerics.sphere import galactic
from firstrung.numerics.threads import thread_map
from firstrung.tables.read import standardise

_RADIUS = 5 / 60  # Degrees; that of IRSA's statistics.
_CHUNK = 1 << 15
# Twelve points that stand for equal parts of the unit disc.
_DISC = np.sqrt((np.arange(12) + 0.5) / 12) * np.exp(2.39996j * np.arange(12))


def look_up(
    ra: ArrayLike, dec: ArrayLike, maps: Sequence[PathLike]
) -> tuple[NDArray, NDArray]:
    """E(B−V) on the original SFD scale, and its standard deviation within 5′.

    `maps` are the files of the hemispheres, in any order. NaN where none has the star.
    """
    longitude, latitude = galactic(ra, dec)
    result = np.full((2, len(latitude)), np.nan)
    for path in maps:
        image, projection = _read(path)
        north = projection.wcs.crval[1] > 0
        rows = np.flatnonzero(latitude >= 0 if north else latitude < 0)
        if len(rows):
            x, y = projection.wcs_world2pix(longitude[rows], latitude[rows], 0)
            radius = _RADIUS / abs(projection.pixel_scale_matrix[0, 0])
            result[:, rows] = _sample(image, x, y, radius)
    return result[0], result[1]


def reddening_table(gaia: Any, maps: Sequence[PathLike]) -> pd.DataFrame:
    """`source_id`, `reddening` and `reddening_error` of stars with `ra` and `dec`."""
    stars = standardise(gaia, ["source_id", "ra", "dec"], source="gaia")
    value, error = look_up(stars["ra"], stars["dec"], maps)
    return stars[["source_id"]].assign(reddening=value, reddening_error=error)


def _read(path: PathLike) -> tuple[NDArray, WCS]:
    try:
        image, header = fits.getdata(path, header=True)
    except (OSError, TypeError, IndexError) as error:
        raise InputError(f"{path}: cannot be read as an SFD map: {error}") from None
    if header.get("CTYPE1") != "GLON-ZEA":
        raise InputError(f"{path}: is not an SFD map: CTYPE1 is not GLON-ZEA")
    with warnings.catch_warnings(action="ignore", category=FITSFixedWarning):
        return image.astype(np.float32), WCS(header)


def _sample(image: NDArray, x: NDArray, y: NDArray, radius: float) -> NDArray:
    # The projection keeps areas, so a disc of pixels covers the right solid angle.
    offsets = np.append(0, radius * _DISC)

    def chunk(start: int) -> NDArray:
        part = slice(start, start + _CHUNK)
        at = [y[part, None] + offsets.imag, x[part, None] + offsets.real]
        values = map_coordinates(image, at, output=float, order=1, mode="nearest")
        return np.stack([values[:, 0], values[:, 1:].std(axis=1)])

    result = np.hstack(thread_map(chunk, range(0, len(x), _CHUNK)))
    height, width = image.shape
    outside = (abs(x + 0.5 - width / 2) > width / 2 + 1) | (
        abs(y + 0.5 - height / 2) > height / 2 + 1
    )
    return np.where(outside, np.nan, result)
