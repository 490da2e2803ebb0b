"""Johnson-Cousins I and V−I, as observed, from APASS or from Gaia's spectra."""

from typing import Any

import numpy as np
import pandas as pd

from firstrung.archives.apass import nearest_rows, standard_apass
from firstrung.sample.settings import ERROR_FLOOR
from firstrung.tables.read import standardise

# Sloan primed to unprimed: r = r′ + 0.035 (r′ − i′ − 0.21), and so on. The paper's
# Eq. 2 misprints the first two as 0.35 and 0.41.
_R_TERM, _I_TERM, _G_TERM = 0.035, 0.041, 0.060
# Lupton (2005): slope, offset and scatter of I against r − i (Eq. 3), and of V, g − r.
_I_SLOPE, _I_OFFSET, _I_SCATTER = 1.2444, 0.3820, 0.0078
_V_SLOPE, _V_OFFSET, _V_SCATTER = 0.5784, 0.0038, 0.0054


def from_apass(table: Any) -> pd.DataFrame:
    """`source_id`, `mag`, `colour` and their errors, from stars' matches in APASS.

    `mag` is NaN unless r′ and i′ have positive errors. V is APASS's own, or else comes
    from g′. Of a star's several matches the nearest counts, and an APASS source that
    several stars have matched goes to the nearest.
    """
    stars = standardise(table, ["source_id"], ["angdist"], source="matches")
    matches = stars.assign(**standard_apass(table))
    if "angdist" in matches and not matches["source_id"].is_unique:
        matches = nearest_rows(matches, "source_id", "angdist")
    if {"angdist", "raj2000", "dej2000"} <= set(matches):
        matches = _unshared(matches)
    r_prime, r_error = _band(matches, "rpmag")
    i_prime, i_error = _band(matches, "ipmag")
    r = r_prime + _R_TERM * (r_prime - i_prime - 0.21)
    i = i_prime + _I_TERM * (r_prime - i_prime - 0.21)
    mag = r - _I_SLOPE * (r - i) - _I_OFFSET
    by_r = 1 + _R_TERM - _I_SLOPE * (1 + _R_TERM - _I_TERM)  # ∂I/∂r′ = 1 − ∂I/∂i′
    variance = (by_r * r_error) ** 2 + ((1 - by_r) * i_error) ** 2 + _I_SCATTER**2

    g_prime, g_error = _band(matches, "gpmag")
    g = g_prime + _G_TERM * (g_prime - r_prime - 0.53)
    by_g = (1 - _V_SLOPE) * (1 + _G_TERM)
    v_variance = (by_g * g_error) ** 2 + ((1 - by_g) * r_error) ** 2 + _V_SCATTER**2
    v, v_error = _band(matches, "vmag")
    v = v.fillna(g - _V_SLOPE * (g - r) - _V_OFFSET)
    return _table(matches, mag, variance, v, (v_error**2).fillna(v_variance))


def from_synthetic(table: Any, *, error_floor: float = ERROR_FLOOR) -> pd.DataFrame:
    """The same from Gaia DR3's synthetic photometry.

    Its flag is no cut. That marks the range in G and colour in which the photometry was
    validated, and is 0 for every star brighter than G = 10.8, however well measured.
    The flux errors leave out the calibration, so `error_floor` is added in quadrature.
    """
    names = [
        [f"{band}_jkc_{part}" for part in ("mag", "flux", "flux_error")]
        for band in "iv"
    ]
    rows = standardise(table, ["source_id", *names[0], *names[1]], source="synthetic")
    bands = []
    for of_band in names:
        mag, flux, flux_error = (rows[name] for name in of_band)
        usable = (flux > 0) & (flux_error > 0)
        error = 2.5 / np.log(10) * flux_error / flux
        bands += [mag.where(usable), (error**2 + error_floor**2).where(usable)]
    return _table(rows, *bands)


def _band(matches: pd.DataFrame, name: str) -> tuple[pd.Series, pd.Series]:
    mag, error = (
        matches.get(column, pd.Series(np.nan, matches.index))
        for column in (name, f"e_{name}")
    )
    usable = np.isfinite(mag) & np.isfinite(error) & (error > 0)
    return mag.where(usable), error.where(usable)


def _unshared(matches: pd.DataFrame) -> pd.DataFrame:
    suspects = matches[matches["raj2000"].duplicated(keep=False)].dropna(
        subset="raj2000"
    )
    farther = suspects.sort_values("angdist", kind="stable").duplicated(
        ["raj2000", "dej2000"]
    )
    return matches.drop(farther.index[farther])


def _table(
    rows: pd.DataFrame,
    i: pd.Series,
    i_variance: pd.Series,
    v: pd.Series,
    v_variance: pd.Series,
) -> pd.DataFrame:
    return rows[["source_id"]].assign(
        mag=i,
        mag_error=np.sqrt(i_variance),
        colour=v - i,
        colour_error=np.sqrt(i_variance + v_variance),
    )
