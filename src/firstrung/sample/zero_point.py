"""Correcting Gaia EDR3 and DR3 parallaxes for their zero point."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from zero_point import zpt

from firstrung.numerics.arrays import numbers_in
from firstrung.numerics.sphere import latitudes
from firstrung.sample.residual import residual_offset
from firstrung.tables.read import standardise

REQUIRED = (
    *("source_id", "ra", "dec", "parallax", "parallax_error", "g_mag", "bp_rp"),
    *("nu_eff_used_in_astrometry", "pseudocolour", "astrometric_params_solved"),
)
OPTIONAL = ("ruwe", "pmra", "pmdec")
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


def correct_parallaxes(table: Any, *, residual: bool = True) -> pd.DataFrame:
    """Every row, with `sin_b` and a corrected `parallax`: NaN if it has no correction.

    ϖ = catalogue − zero point + δϖ, where δϖ is Eq. 1, or 0 if not `residual`.
    """
    gaia = standardise(table, REQUIRED, OPTIONAL, source="gaia")
    b, ecliptic_latitude = latitudes(gaia["ra"], gaia["dec"])
    parallax = gaia["parallax"] - lindegren_zero_point(
        gaia["g_mag"],
        gaia["nu_eff_used_in_astrometry"],
        gaia["pseudocolour"],
        ecliptic_latitude,
        gaia["astrometric_params_solved"],
    )
    if residual:
        parallax += residual_offset(gaia["g_mag"])
    corrected = gaia.assign(parallax=parallax, sin_b=np.abs(np.sin(np.radians(b))))
    return corrected.drop(columns=list(REQUIRED[-3:]))
