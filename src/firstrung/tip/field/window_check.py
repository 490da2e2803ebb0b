"""Whether a table's stars fill the selection that was stated for it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.sample.selection import Selection
from firstrung.tip.field.giants import Giants
from firstrung.tip.populations.limits import Limits

# A rim is empty if it holds less than one in this many of the stars that belong there.
_SPARSE = 10
# A Gaussian's outermost stars lie a tenth as densely as its middle half.
_ABRUPT = 0.3


def require_filled(
    giants: Giants, likelihood: Callable[[Giants], Any], values: Mapping[str, float]
) -> None:
    """Refuse a table that stops short of its selection, but for a few stray stars.

    An empty rim of the window looks like a change in the luminosity function or the
    density, and moves the tip. Stars are missing there if the fitted model expects
    them, and the table is also crowded just inside: a poor model alone proves nothing.
    """
    tolerated = max(15, 0.005 * len(giants))

    def crowded(values: Any, low: float, high: float) -> tuple[float, float]:
        first = _first_crowded(np.asarray(values), low, tolerated)
        last = -_first_crowded(-np.asarray(values), -high, tolerated)
        return first, max(last, first + 1e-9)

    def compare(stated: object, filled: object, strays: int, **change: Any) -> None:
        some = replace(giants, stars=giants.stars[:: max(1, len(giants) // 500)])
        whole, part = (
            likelihood(sample).ln_normalisations(values)
            for sample in (some, replace(some, **change))
        )
        expected = -len(giants) * np.expm1(part - whole).mean()
        if expected > tolerated + _SPARSE * strays:
            but = f", but for {strays:,}," if strays > 1 else ""
            raise InputError(
                f"{giants.name}: stops short of the stated selection, {stated}: its "
                f"stars{but} span {filled}, and about {expected:,.0f} more belong in "
                "between; state the ranges within which it is complete"
            )

    window = Selection(
        crowded(giants.stars["mag"], *giants.selection.mag_range),
        crowded(giants.absolute_mag, *giants.selection.abs_range),
    )
    if window != giants.selection:
        strays = len(giants) - len(giants.within(window))
        compare(giants.selection, window, strays, selection=window)
    if giants.limits:
        _require_red_tail(giants.name, giants.stars, giants.limits, tolerated)
        colours = crowded(giants.stars["colour"], *giants.limits.colour_range)
        limits = replace(giants.limits, colour_range=colours)
        if limits != giants.limits:
            strays = int((~limits.keeps(giants.stars)).sum())
            compare(giants.limits, limits, strays, limits=limits)


def _require_red_tail(name: str, stars: Any, limits: Limits, tolerated: float) -> None:
    """Uncut, colours thin out slowly. A fit would bend its colours to follow a cut."""
    colours = np.sort(stars["colour"])
    count, quartiles = max(20, len(colours) // 30), np.quantile(colours, [0.25, 0.75])
    at_end = count / max(colours[-1] - colours[-min(count, len(colours))], 1e-3)
    in_middle = len(colours) / 2 / max(np.ptp(quartiles), 1e-3)
    room = np.median(limits.reddest(stars["mag"])) - colours[-1]
    if at_end > _ABRUPT * in_middle and at_end * room > tolerated:
        raise InputError(
            f"{name}: stops short of the stated selection, {limits}: its V−I ends "
            f"abruptly at {colours[-1]:.3g}; state the range within which it is "
            "complete (--colour-range LO HI)"
        )


def _first_crowded(values: NDArray, edge: float, tolerated: float) -> float:
    """Where a rim above `edge` ends that is empty beside as wide a zone inside it."""
    values = np.sort(values)
    ends = values[: 1 + len(values) // 20]
    in_rim = np.arange(len(ends))
    excess = np.searchsorted(values, 2 * ends - edge) - (1 + _SPARSE) * in_rim
    return float(ends[excess.argmax()]) if excess.max() > tolerated else edge
