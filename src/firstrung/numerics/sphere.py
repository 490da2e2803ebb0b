"""Positions on the sky, as plain arrays. Angles are in degrees unless stated."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.numerics.arrays import numbers_in

# ICRS to Galactic unit vectors, as the Gaia catalogues define it.
TO_GALACTIC = np.array(
    [
        [-0.0548755604162154, -0.8734370902348850, -0.4838350155487132],
        [+0.4941094278755837, -0.4448296299600112, +0.7469822444972189],
        [-0.8676661490190047, -0.1980763734312015, +0.4559837761750669],
    ]
)
# The north Galactic pole in the ICRS (Hipparcos catalogue, volume 1, section 1.5.3).
_POLE_RA, _POLE_DEC = math.radians(192.85948), math.radians(27.12825)
_OBLIQUITY = np.radians(84381.411 / 3600)
_MAS = np.radians(1 / 3.6e6)


def unit_vectors(longitude: ArrayLike, latitude: ArrayLike) -> NDArray[np.float64]:
    """Shape (..., 3)."""
    lon, lat = (np.radians(numbers_in("deg", x)) for x in (longitude, latitude))
    across = np.cos(lat)
    return np.stack([across * np.cos(lon), across * np.sin(lon), np.sin(lat)], axis=-1)


def angles(vectors: NDArray) -> tuple[NDArray, NDArray]:
    """The longitudes and latitudes of vectors of any length."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    latitude = np.arctan2(z, np.sqrt(x * x + y * y))
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(latitude)


def galactic(ra: ArrayLike, dec: ArrayLike) -> tuple[NDArray, NDArray]:
    return angles(unit_vectors(ra, dec) @ TO_GALACTIC.T)


def galactic_sine(ra: NDArray, dec: NDArray) -> NDArray:
    """sin b, with its sign, of ICRS positions in degrees."""
    ra, dec = np.radians(ra), np.radians(dec)
    towards = np.cos(dec) * np.cos(ra - _POLE_RA)
    return np.sin(dec) * math.sin(_POLE_DEC) + towards * math.cos(_POLE_DEC)


def latitudes(ra: ArrayLike, dec: ArrayLike) -> tuple[NDArray, NDArray]:
    """Galactic and ecliptic latitude."""
    poles = np.array([TO_GALACTIC[2], [0, -np.sin(_OBLIQUITY), np.cos(_OBLIQUITY)]])
    b, beta = np.degrees(np.arcsin((poles @ unit_vectors(ra, dec).T).clip(-1, 1)))
    return b, beta


def moved(
    ra: ArrayLike, dec: ArrayLike, pmra: ArrayLike, pmdec: ArrayLike, years: float
) -> NDArray[np.float64]:
    """Unit vectors after `years` of proper motion, in mas/yr, pmra including cos δ.

    A star without a proper motion stays where it is.
    """
    lon, lat = (np.radians(numbers_in("deg", x)) for x in (ra, dec))
    east, north = (
        np.nan_to_num(numbers_in("mas/yr", x)) * years * _MAS for x in (pmra, pmdec)
    )
    cos_lon, sin_lon, cos_lat, sin_lat = (
        f(x) for x in (lon, lat) for f in (np.cos, np.sin)
    )
    across = cos_lat - north * sin_lat
    vectors = [
        across * cos_lon - east * sin_lon,
        across * sin_lon + east * cos_lon,
        sin_lat + north * cos_lat,
    ]
    return np.stack(vectors / np.sqrt(1 + east**2 + north**2), axis=-1)


def chord(angle: ArrayLike) -> NDArray[np.float64]:
    """The straight distance between unit vectors that are `angle` apart."""
    return 2 * np.sin(np.radians(angle) / 2)
