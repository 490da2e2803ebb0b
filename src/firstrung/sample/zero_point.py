"""Correcting Gaia parallaxes for the zero point of their release."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from zero_point import zpt

from firstrung.errors import InputError
from firstrung.files import name_of
from firstrung.numerics.arrays import numbers_in
from firstrung.numerics.sphere import latitudes
from firstrung.releases import (
    BIAS,
    DR3,
    GAIA,
    LINDEGREN,
    STATE_IT,
    Release,
    note_release,
)
from firstrung.sample.residual import residual_offset
from firstrung.tables.read import standardise

REQUIRED = ("source_id", "ra", "dec", "parallax", "parallax_error", "g_mag", "bp_rp")
OPTIONAL = ("ruwe", "pmra", "pmdec")
_INPUTS = (*DR3.columns, BIAS)
_CHUNK = 1 << 14


def lindegren_zero_point(
    g_mag: ArrayLike,
    nu_eff: ArrayLike,
    pseudocolour: ArrayLike,
    ecliptic_latitude: ArrayLike,
    solution: ArrayLike,
) -> NDArray[np.float64]:
    """The bias of each parallax, in mas, after Lindegren et al. (2021, A&A 649, A4).

    NaN for a two-parameter solution, a missing or masked value, or a magnitude or
    colour outside the range of the calibration. The latitude is in degrees.
    """
    given = (g_mag, nu_eff, pseudocolour, ecliptic_latitude, solution)
    columns = list(map(numbers_in, ("mag", "1/um", "1/um", "deg", ""), given))
    known = np.isin(columns[-1], (31, 95)) & np.isfinite(columns[0])
    bias = np.full(len(known), np.nan)
    rows = np.flatnonzero(known)
    zpt.load_tables()
    # The package makes dozens of arrays, which in chunks stay in the cache.
    for start in range(0, len(rows), _CHUNK):
        part = rows[start : start + _CHUNK]
        # Without its warnings, it gives NaN where it would extrapolate.
        bias[part] = zpt.get_zpt(*(x[part] for x in columns), _warnings=False)
    return bias


def read_gaia(table: Any, choice: str = "auto") -> tuple[pd.DataFrame, Release]:
    """Raw stars with the columns of their zero point, and their release."""
    gaia = standardise(table, REQUIRED, [*OPTIONAL, *_INPUTS, "release"], source="gaia")
    try:
        release = note_release(gaia, choice)
        if release not in GAIA:
            raise InputError(f"is not known to be of Gaia EDR3, DR3 or DR4. {STATE_IT}")
        if lacking := [name for name in release.columns if name not in gaia]:
            raise InputError(
                f"has no column {', '.join(lacking)}, which the zero point of "
                f"{release.title} needs"
            )
    except InputError as error:
        raise InputError(f"{name_of(table, 'gaia')}: {error}") from None
    return gaia, release


def correct_parallaxes(
    table: Any, *, residual: bool = True, release: str = "auto"
) -> pd.DataFrame:
    """Every row, with `sin_b` and a corrected `parallax`: NaN if it has no correction.

    In EDR3 and DR3, ϖ = catalogue − Lindegren's zero point + δϖ, where δϖ is Eq. 1, or
    0 if not `residual`. In DR4, ϖ = catalogue − `tentative_parallax_bias`.
    """
    gaia, found = read_gaia(table, release)
    b, ecliptic_latitude = latitudes(gaia["ra"], gaia["dec"])
    gaia.attrs["zero_point"] = found.zero_point
    if found.zero_point == LINDEGREN:
        nu_eff, pseudocolour, solution = (gaia[name] for name in found.columns)
        parallax = gaia["parallax"] - lindegren_zero_point(
            gaia["g_mag"], nu_eff, pseudocolour, ecliptic_latitude, solution
        )
        if residual:
            parallax += residual_offset(gaia["g_mag"])
            gaia.attrs["zero_point"] += ", and Eq. 1 of Li et al. 2022"
    else:
        parallax = gaia["parallax"] - gaia[BIAS]
    corrected = gaia.assign(parallax=parallax, sin_b=np.abs(np.sin(np.radians(b))))
    return corrected.drop(columns=list(_INPUTS), errors="ignore")
