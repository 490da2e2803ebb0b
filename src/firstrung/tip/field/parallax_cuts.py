"""Cuts on parallax, or on its signal to noise, besides a table's window."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.sample.nominal import nominal_absolute_mag, nominal_parallax
from firstrung.sample.parallax_cuts import ParallaxCuts, find_cuts

# Uncut, this many stars are missing beyond the last one with a chance of e^−10.
_MISSING = 10


def cuts_within_window(name: str, stars: pd.DataFrame) -> ParallaxCuts:
    """`find_cuts`, without the edges that the window in nominal M makes by itself.

    That window ends at a corner, towards which the stars thin out linearly. So a zone
    between an edge and the corner should hold a third as many stars as the next one.
    """
    mag, parallax, error = (
        stars[column].to_numpy() for column in ("mag", "parallax", "parallax_error")
    )
    found = find_cuts(parallax, error)
    absolute = nominal_absolute_mag(mag, parallax)
    least, greatest, ratio = found.least, found.greatest, found.least_ratio
    if least:
        corner = nominal_parallax(mag.max(), absolute.min())
        least = least if (parallax < least**2 / corner).sum() > 3 * _MISSING else None
    if greatest:
        corner = nominal_parallax(mag.min(), absolute.max())
        crowd = (parallax > greatest**2 / corner).sum()
        greatest = greatest if crowd > 3 * _MISSING else None
    missing = _missing_below_least_ratio(mag, parallax, error)
    if not ratio and not least and missing > 2 * _MISSING:
        raise InputError(
            f"{name}: lacks stars of parallax / error below {min(parallax / error):.3g}"
            ", as after a cut that a later correction has blurred; that biases the "
            "tip. Leave the cut out, or make it again, higher, on these parallaxes"
        )
    return ParallaxCuts(least, greatest, ratio if missing > _MISSING else None)


def _missing_below_least_ratio(
    mag: NDArray, parallax: NDArray, error: NDArray
) -> float:
    """How many stars would fall below it, with the errors of others of like `mag`."""
    least = (parallax / error).min()
    groups = np.array_split(np.argsort(mag), np.clip(len(mag) // 40, 1, 40))
    below = (np.searchsorted(np.sort(parallax[g]), least * error[g]) for g in groups)
    return float(sum(counts.mean() for counts in below))
