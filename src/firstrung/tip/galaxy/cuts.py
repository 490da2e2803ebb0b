"""Cuts on a galaxy's stars by their quality and their place."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from firstrung.errors import InputError
from firstrung.tip.galaxy.bands import PIVOT
from firstrung.tip.galaxy.settings import FieldSettings, Mask

# DOLPHOT's own output holds every blemish and galaxy, so it is never taken uncut.
DOLPHOT_CUTS = {"max_sharpness": 0.2, "max_crowding": 0.4, "min_snr": 4.0}
# Its types 1 and 2 are stars; its flags from 4 mark a bad or a saturated centre.
_WORST_TYPE, _WORST_FLAG = 2, 3
_MAG_AT_UNIT_SNR = 2.5 / np.log(10)
# Stars bluer than this V−I are young. Their density is smoothed over 1/25 of the field.
_YOUNG = 0.4
_PIXELS, _SMOOTHING = 100, 4.0
# With fewer young stars than this under the smoothing, the peak is chance.
_LEAST_YOUNG = 10


def needed_columns(settings: FieldSettings) -> tuple[list[str], list[str]]:
    """The quantities that the cuts require, and those that they use if present."""
    required, optional = [], []
    for name in ("sharpness", "crowding"):
        if getattr(settings, f"max_{name}"):
            required.append(name)
            optional.append(f"other_{name}")
    if settings.min_snr:
        required.append("mag_error")
    if settings.mask:
        required += ["ra", "dec"] if settings.mask.unit == "arcmin" else ["x", "y"]
    if settings.mask_young:
        required += ["x", "y", "colour"]
    if settings.colour_range:
        required.append("colour")
    return required, optional


def dolphot_stars(output: pd.DataFrame, bands: list[str]) -> NDArray[np.bool_]:
    """The objects that DOLPHOT itself takes for well-measured stars."""
    flags = output.filter([f"{band}_FLAG" for band in bands])
    types = output.filter(["type"])
    return (
        (flags <= _WORST_FLAG).all(axis=1) & (types <= _WORST_TYPE).all(axis=1)
    ).to_numpy()


def other_band_error(stars: pd.DataFrame) -> NDArray[np.float64]:
    """The error in the colour's other band; NaN if the colour has none."""
    if "colour_error" not in stars or "mag_error" not in stars:
        return np.full(len(stars), np.nan)
    variance = (stars["colour_error"] ** 2 - stars["mag_error"] ** 2).to_numpy()
    return np.sqrt(np.maximum(variance, 0))


def quality_cuts(
    stars: pd.DataFrame, settings: FieldSettings
) -> Iterator[tuple[str, NDArray]]:
    """Each cut's name, and the stars that pass it."""
    for name in ("sharpness", "crowding"):
        if limit := getattr(settings, f"max_{name}"):
            both = stars.filter([name, f"other_{name}"])
            yield name, (both.abs() <= limit).all(axis=1).to_numpy()
    if settings.min_snr:
        largest = _MAG_AT_UNIT_SNR / settings.min_snr
        passes = stars["mag_error"].to_numpy() <= largest
        yield "signal to noise", passes & ~(other_band_error(stars) > largest)


def place_cuts(
    places: pd.DataFrame, settings: FieldSettings, stars: pd.DataFrame, pivot: float
) -> Iterator[tuple[str, NDArray]]:
    """Each mask's name, and the `places` outside it.

    `stars` are the field's own, and `pivot` is that of their colour.
    """
    if settings.mask:
        yield "the mask", _radius(places, settings.mask) > settings.mask.radius
    if settings.mask_young:
        young = (stars["colour"] * PIVOT / pivot < _YOUNG).to_numpy()
        far = _far_from_young(
            places[["x", "y"]].to_numpy(),
            stars[["x", "y"]].to_numpy(),
            young,
            settings.mask_young,
        )
        yield "the mask of young stars", far


def _radius(places: pd.DataFrame, mask: Mask) -> NDArray[np.float64]:
    """The semi-major axis of the ellipse through each place."""
    if mask.unit == "pixel":
        east, north = mask.centre[0] - places["x"], places["y"] - mask.centre[1]
    elif "ra" not in places:
        raise InputError(
            "DOLPHOT's output has no RA and declination: give the mask in pixels"
        )
    else:
        ra, dec = np.radians([places["ra"] - mask.centre[0], places["dec"]])
        middle, arcmin = np.radians(mask.centre[1]), 60 * 180 / np.pi
        east = arcmin * np.cos(dec) * np.sin(ra)
        north = arcmin * (
            np.sin(dec) * np.cos(middle) - np.cos(dec) * np.sin(middle) * np.cos(ra)
        )
    offsets = np.asarray(north) + 1j * np.asarray(east)
    turned = offsets * np.exp(-1j * np.radians(mask.angle))
    return np.hypot(turned.real, turned.imag / mask.axis_ratio)


def _far_from_young(
    at: NDArray, stars: NDArray, young: NDArray, share: float
) -> NDArray:
    """Where the `young` among `stars` have at most `share` of their peak density.

    `at` and `stars` are positions, of shape (N, 2).
    """
    known = np.isfinite(at).all(axis=1)
    sources = stars[young & np.isfinite(stars).all(axis=1)]
    if len(sources) < _LEAST_YOUNG:
        return known
    corner = np.nanmin(stars, axis=0)
    size = np.nanmax(stars - corner) or 1.0

    def pixels(points: NDArray) -> tuple[NDArray, ...]:
        scaled = np.nan_to_num((points - corner) / size * _PIXELS)
        return tuple(np.clip(scaled, 0, _PIXELS - 1).astype(np.intp).T)

    density = np.zeros((_PIXELS, _PIXELS))
    np.add.at(density, pixels(sources), 1)
    density = gaussian_filter(density, _SMOOTHING)
    if density.max() * 4 * np.pi * _SMOOTHING**2 < _LEAST_YOUNG:
        return known
    return known & (density[pixels(at)] <= share * density.max())
