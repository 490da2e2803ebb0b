"""Which of a star's values can be used, and the flags that say which cannot."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.xd.mixture import Floats

Mask = NDArray[np.bool_]
Flags = NDArray[np.object_]

OUTSIDE_PRIOR = "outside_prior"
FAILED_CHECK = "failed_check"
TOO_DISTANT = "too_distant"
OUTSIDE_WINDOW = "outside_window"
CUT_BY_WINDOW = "cut_by_window"

# Beyond these lie catalogues' stand-ins for a missing value, such as 99.999 and −9999.
_LIMITS = {
    "parallax": 990,
    "mag": 40,
    "ra": 360.001,
    "dec": 90.001,
    "pmra": 5e4,
    "pmdec": 5e4,
}
_COLOUR_LIMIT, _ERROR_LIMIT = 20, 9
_PAIRS = {"position": ("ra", "dec"), "motion": ("pmra", "pmdec")}


def column(stars: pd.DataFrame, name: str, absent: float = np.nan) -> Floats:
    if name not in stars:
        return np.full(len(stars), absent)
    return np.asarray(stars[name], float)


def known(stars: pd.DataFrame, name: str) -> Mask:
    """Who has a plausible value of a column, or a whole "position" or "motion"."""
    if name in _PAIRS:
        return np.logical_and(*(known(stars, part) for part in _PAIRS[name]))
    if name == "parallax_error":
        return ((error := column(stars, name)) > 1e-9) & (error < _LIMITS["parallax"])
    if name.endswith("_error"):  # Without a column, it counts as zero.
        return ((error := column(stars, name, 0)) >= 0) & (error < _ERROR_LIMIT)
    return np.abs(column(stars, name)) < _LIMITS.get(name, _COLOUR_LIMIT)


def has_parallax(stars: pd.DataFrame) -> Mask:
    return known(stars, "parallax") & known(stars, "parallax_error")


def repeated(stars: pd.DataFrame) -> Mask:
    """The rows that repeat an earlier one's star, as a cross-match leaves them.

    With rounded numbers, different stars can be alike. So it takes the same parallax
    and error, and the same identifier; failing that, position; or else photometry.
    """
    repeats = np.zeros(len(stars), bool)
    suspects = np.flatnonzero(stars["parallax"].duplicated(keep=False))
    for names in (["source_id"], ["ra", "dec"], ["mag", "colour"]):
        if set(names) <= set(stars):
            marks = stars[["parallax", "parallax_error", *names]].iloc[suspects]
            whole = marks.notna().all(axis=1).to_numpy()
            repeats[suspects[whole]] = marks[whole].duplicated()
            suspects = suspects[~whole]
    return repeats


def flags_for(stars: pd.DataFrame, usable: Mapping[str, Mask]) -> Flags:
    """Each row's first column that is not `usable`, as missing or invalid; else ""."""
    flags = np.full(len(stars), "", object)
    for name, good in reversed(list(usable.items())):
        absent = np.isnan(column(stars, name)[~good])
        flags[~good] = np.where(absent, f"missing_{name}", f"invalid_{name}")
    return flags
