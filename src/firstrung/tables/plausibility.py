"""Numbers that are no measurements: stand-ins, and values in an unstated unit."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

_NINES = [0.9, 0.99, 0.999, 0.9999]
_BELOW_TENS = np.add.outer([0, 9, 19, 29, 39, 49], _NINES).ravel()
_ROUND = np.concatenate([np.arange(-89.0, 90), _BELOW_TENS, -_BELOW_TENS])
_ROUNDING = 1e-5  # Of single precision.
# With fewer measured values than this, a column says nothing of what is usual in it.
_LEAST_VALUES = 10
# A round value this far from every measured one, in mag, is no measurement.
_GAP = 3.0
# The few stars that outshine a whole table are nearer than 100 pc.
_NEARBY_PARALLAX = 10.0
# Surveys' median parallax errors, in mas: Gaia's best is 0.01, and Hipparcos's 1.
_LEAST_ERROR, _GREATEST_ERROR = 0.003, 8.0
# Parallaxes that are all noise have a median of 0.67 of their errors.
_LEAST_SIGNAL = 0.1


def stand_ins(
    values: np.ndarray, parallaxes: Callable[[], np.ndarray | None]
) -> np.ndarray:
    """Which magnitudes or colours stand for a missing one, as 0, -9.99 and 50 do.

    A stand-in is a whole number or ends in nines, and does not belong with the rest:
    it is far more frequent than any value within a magnitude of it, or it lies far
    from all measured values. But a table's brightest star or two may stand alone, even
    at V = 0.00 if the parallax shows that they are near.
    """
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]
    starts = np.searchsorted(ordered, _ROUND - _ROUNDING)
    counts = np.searchsorted(ordered, _ROUND + _ROUNDING) - starts
    found = np.zeros(len(values), bool)
    if len(ordered) - counts.sum() < _LEAST_VALUES:
        return found

    def around(level: float, reach: float) -> np.ndarray:
        return ordered[slice(*np.searchsorted(ordered, [level - reach, level + reach]))]

    for level, count in zip(_ROUND[counts > 0], counts[counts > 0], strict=True):
        reach = _GAP + 0.0005  # So that no round value is on the edge.
        apart = len(around(level, reach)) == counts[abs(_ROUND - level) < reach].sum()
        if count > 2:
            repeats = np.sort(np.unique_counts(around(level, 1.01)).counts)
            if apart or count > 2 * repeats[:-1].max(initial=0) + 2:
                found |= np.abs(values - level) < _ROUNDING
        elif apart and not 1 < level < min(9.5, ordered[len(ordered) // 2]):
            parallax = parallaxes() if -1.5 < level <= 1 else None
            far = True if parallax is None else ~(parallax > _NEARBY_PARALLAX)
            found |= (np.abs(values - level) < _ROUNDING) & far
    return found


def no_parallax(values: np.ndarray) -> np.ndarray:
    """Which parallaxes or errors, in mas, are nines that no star has: -99, 999.99."""
    found = (values <= -99) | (values >= 999)
    nines = np.add.outer(10.0 ** np.arange(2, 9) - 1, [0, *_NINES])
    found[found] = np.isin(np.abs(values[found]).astype("f4"), nines.astype("f4"))
    return found


def doubtful_units(sample: Mapping[str, np.ndarray]) -> Iterator[tuple[list[str], str]]:
    """The quantities that cannot be in their standard units, and a message for each."""
    if {"ra", "dec"} <= sample.keys():
        ra, dec = (sample[n][np.isfinite(sample[n])] for n in ("ra", "dec"))
        # Hours fill 0 to 24 as closely as their number allows; a strip seldom does.
        if (
            min(len(ra), len(dec)) >= 2 * _LEAST_VALUES
            and 0 <= ra.min() < ra.max() <= 24
            and np.ptp(ra) > 23.5 - 24 * 8 / len(ra)
            and np.ptp(dec) > 60
        ):
            yield (
                ["ra"],
                "ra stays under 24 at all declinations: is it in hours? "
                + _remedy("ra", "hour", "deg"),
            )
    if "parallax_error" not in sample:
        return
    errors = sample["parallax_error"]
    usable = np.isfinite(errors) & (errors > 0)
    if usable.sum() < _LEAST_VALUES / 2:
        return
    error, signal = np.median(errors[usable]), np.inf
    if "parallax" in sample:
        ratios = np.abs(sample["parallax"][usable]) / errors[usable]
        if len(ratios := ratios[ratios > 0]) >= _LEAST_VALUES:
            signal = np.median(ratios)
    typical = f"parallax_error is about {error:.2g}"
    if error < _LEAST_ERROR:
        yield (
            ["parallax_error"],
            f"{typical}, too small for mas: are the parallaxes in arcsec? "
            + _remedy("parallax", "arcsec", "mas"),
        )
    elif error > _GREATEST_ERROR:
        yield (
            ["parallax_error"],
            f"{typical}, too large for mas: is it in microarcsec? "
            + _remedy("parallax_error", "uas", "mas"),
        )
    elif signal < _LEAST_SIGNAL:
        yield (
            ["parallax", "parallax_error"],
            f"the parallaxes are about {signal:.1g} of their errors, less than noise: "
            "are they in arcsec? " + _remedy("parallax", "arcsec", "mas"),
        )


def _remedy(name: str, likely: str, standard: str) -> str:
    return f"State the unit, as in '{name} [{likely}]' or '{name} [{standard}]'"
