"""Gaia's parallax zero point, and the error that neighbouring stars still share."""

from typing import Literal

import numpy as np
import pandas as pd

from firstrung.denoise.screening import column
from firstrung.errors import InputError
from firstrung.numerics.sphere import latitudes
from firstrung.releases import BIAS, Release
from firstrung.xd.mixture import Floats

# These are measured in EDR3. They stand for DR4's as well, which are not yet known.
# Of Lindegren's correction, and without it: the r.m.s. of what is left, in mas. The
# zero point grows towards red stars, so the second goes from BP−RP = 2 to 4.
_CORRECTED, _UNCORRECTED = 0.01, (0.03, 0.07)
# Of the pattern on the sky, in mas: at G = 18 and brighter, and at 20 and fainter.
_PATTERN = 0.011, 0.026
# Just within the range of Lindegren's calibration.
_CALIBRATED = {
    "g_mag": (6.001, 20.999),
    "nu_eff": (1.101, 1.899),
    "pseudocolour": (1.241, 1.719),
}


def zero_points(
    stars: pd.DataFrame, release: Release, choice: float | Literal["auto", "none"]
) -> Floats:
    """What to subtract from each parallax, in mas; NaN where that is not known."""
    if choice != "auto":
        return np.full(len(stars), 0.0 if choice == "none" else choice)
    if release.zero_point == BIAS:
        if BIAS not in stars:
            raise InputError(
                f"the table is of {release.title}, but lacks its zero point, {BIAS}; "
                "add that column, or give --zero-point"
            )
        return column(stars, BIAS)
    if not (release.zero_point and has_lindegren_inputs(stars)):
        return np.full(len(stars), np.nan)

    from firstrung.sample.zero_point import lindegren_zero_point

    # Beyond the calibration its edge is a better guess than none.
    g_mag, nu_eff, pseudocolour = (
        column(stars, name).clip(*limits) for name, limits in _CALIBRATED.items()
    )
    latitude = column(stars, "ecl_lat")
    if (lacking := np.isnan(latitude)).any():
        computed = latitudes(column(stars, "ra"), column(stars, "dec"))[1]
        latitude = np.where(lacking, computed, latitude)
    # A solution has one of the two colours, which tells its kind.
    solution = np.where(np.isfinite(nu_eff), 31, 95)
    return lindegren_zero_point(g_mag, nu_eff, pseudocolour, latitude, solution)


def has_lindegren_inputs(stars: pd.DataFrame) -> bool:
    return "nu_eff" in stars or "pseudocolour" in stars


def shared_errors(stars: pd.DataFrame, zero_point: Floats) -> Floats:
    """The error that a star shares with its neighbours, and that no average lessens."""
    g_mag, bp_rp = (np.nan_to_num(column(stars, name)) for name in ("g_mag", "bp_rp"))
    unknown = np.interp(bp_rp, (2, 4), _UNCORRECTED)
    offset = np.where(np.isnan(zero_point), unknown, _CORRECTED)
    return np.hypot(offset, np.interp(g_mag, (18, 20), _PATTERN))
