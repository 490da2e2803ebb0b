"""Whether a table's stars fill the selection that was stated for it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.sample.selection import Selection
from firstrung.tip.field.giants import Giants
from firstrung.tip.field.likelihood import FieldLikelihood

# A rim is empty if it holds less than one in this many of the stars that belong there.
_SPARSE = 10


def require_filled(giants: Giants, density: str, values: Mapping[str, float]) -> None:
    """Refuse a table that stops short of its selection, but for a few stray stars.

    An empty rim of the window looks like a change in the luminosity function or the
    density, and moves the tip. Stars are missing there if the fitted model expects
    them, and the table is also crowded just inside: a poor model alone proves nothing.
    """
    tolerated = max(15, 0.005 * len(giants))
    columns = giants.stars["mag"].to_numpy(), giants.absolute_mag
    stated = giants.selection.mag_range, giants.selection.abs_range
    spans = [
        (_first_crowded(x, low, tolerated), -_first_crowded(-x, -high, tolerated))
        for x, (low, high) in zip(columns, stated, strict=True)
    ]
    if tuple(spans) == stated:
        return
    filled = Selection(*((low, max(high, low + 1e-9)) for low, high in spans))
    strays = len(giants) - len(giants.within(filled))
    some = replace(giants, stars=giants.stars[:: max(1, len(giants) // 500)])
    whole, part = (
        FieldLikelihood(some, selection, density).ln_normalisations(values)
        for selection in (giants.selection, filled)
    )
    expected = -len(giants) * np.expm1(part - whole).mean()
    if expected > tolerated + _SPARSE * strays:
        but = f", but for {strays:,}," if strays > 1 else ""
        raise InputError(
            f"{giants.name}: stops short of the stated selection, {giants.selection}: "
            f"its stars{but} span {filled}, and about {expected:,.0f} more belong in "
            "between; state the ranges within which it is complete"
        )


def _first_crowded(values: NDArray, edge: float, tolerated: float) -> float:
    """Where a rim above `edge` ends that is empty beside as wide a zone inside it."""
    values = np.sort(values)
    ends = values[: 1 + len(values) // 20]
    in_rim = np.arange(len(ends))
    excess = np.searchsorted(values, 2 * ends - edge) - (1 + _SPARSE) * in_rim
    return float(ends[excess.argmax()]) if excess.max() > tolerated else edge
