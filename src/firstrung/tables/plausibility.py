"""Numbers that are no measurements: stand-ins, and values in an unstated unit.

A stand-in is a round value, such as 0 or −9.99, that lies far from all the measured
ones or is over twice as frequent as any near it. A unit is in doubt if the parallax
errors are unlike any survey's, or if `ra` ends at 24 or 2π in a wide field.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from firstrung.releases import BIAS

_NINES = [0.9, 0.99, 0.999, 0.9999]
_BELOW_TENS = np.add.outer([0, 9, 19, 29, 39, 49, 99], _NINES).ravel()
_ROUND = np.concatenate([np.arange(-89.0, 90), _BELOW_TENS, -_BELOW_TENS]).round(4)
_ROUNDING = 1e-5  # Of single precision.
# With fewer measured values than this, a column says nothing of what is usual in it.
_LEAST_VALUES = 10
# A round value this far from every measured one, in mag, is no measurement.
_GAP = 3.0
# Beyond this magnitude the commonest value is suspect, round or not: 32.767, 88.888.
_FAINTEST = 30.0
# The few stars that outshine a whole table are nearer than 100 pc.
_NEARBY_PARALLAX = 10.0
# Surveys' median parallax errors, in mas: Gaia's best is 0.01, and Hipparcos's 1.
_LEAST_ERROR, _GREATEST_ERROR = 0.003, 8.0
# Parallaxes that are all noise have a median of 0.67 of their errors.
_LEAST_SIGNAL = 0.1
# No zero point of Gaia's comes near this, in mas.
GREATEST_BIAS = 1.0

# The quantities that cannot be in their standard units, and a message for each case.
Doubts = Iterator[tuple[list[str], str]]


def no_magnitude(
    values: np.ndarray, parallaxes: Callable[[], np.ndarray | None]
) -> np.ndarray:
    """Which magnitudes or colours stand for a missing one, as 0, -9.99 and 50 do.

    A table's brightest star or two may stand alone at a round value, even at V = 0.00
    if the parallax shows that they are near.
    """
    levels = _ROUND
    faint = np.unique_counts(values[np.abs(values) > _FAINTEST].round(4))
    if faint.counts.max(initial=0) > 2:
        levels = np.union1d(levels, faint.values[faint.counts.argmax()])
    found = np.zeros(len(values), bool)
    for level, count in _misfits(values, levels):
        cells = np.abs(values - level) < _ROUNDING
        if count <= 2 and 1 < level < min(9.5, np.nanmedian(values)):
            continue
        if count <= 2 and -1.5 < level <= 1 and (parallax := parallaxes()) is not None:
            cells &= ~(parallax > _NEARBY_PARALLAX)
        found |= cells
    return found


def no_parallax(values: np.ndarray, error: bool) -> np.ndarray:
    """Which parallaxes or errors, in mas, are stand-ins: -99, 1e20, many of -9.99."""
    found = (values <= -99) | (values >= (99 if error else 999))
    nines = np.add.outer(10.0 ** np.arange(2, 9) - 1, [0, *_NINES])
    size = np.abs(values[found]).clip(max=1e9).astype("f4")
    found[found] = np.isin(size, np.append(nines, [1e3, 1e9]).astype("f4"))
    if not error:  # Errors may well share one value, as may stars at 2 mas.
        for level, count in _misfits(values, _ROUND[(_ROUND <= 0) | (_ROUND % 10 > 9)]):
            if count > 2:
                found |= np.abs(values - level) < _ROUNDING
    return found


def _misfits(values: np.ndarray, levels: np.ndarray) -> Iterator[tuple[float, int]]:
    """The `levels` that do not belong with the other values, each with its count.

    Such a level lies far from all of them, or is far more frequent than any near it.
    """
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]
    starts = np.searchsorted(ordered, levels - _ROUNDING)
    counts = np.searchsorted(ordered, levels + _ROUNDING) - starts
    if len(ordered) - counts.sum() < _LEAST_VALUES:
        return

    def around(level: float, reach: float) -> np.ndarray:
        return ordered[slice(*np.searchsorted(ordered, [level - reach, level + reach]))]

    for level, count in zip(levels[counts > 0], counts[counts > 0], strict=True):
        reach = _GAP + 0.0005  # So that no round value is on the edge.
        if len(around(level, reach)) == counts[abs(levels - level) < reach].sum():
            yield level, count
        elif count > 2:
            repeats = np.sort(np.unique_counts(around(level, 1.01)).counts)
            if count > 2 * repeats[:-1].max(initial=0) + 2:
                yield level, count


def doubtful_units(sample: Mapping[str, np.ndarray]) -> Doubts:
    if {"ra", "dec"} <= sample.keys():
        yield from _doubtful_angles(sample["ra"], sample["dec"])
    if BIAS in sample:
        yield from _doubtful_bias(sample[BIAS])
    if "parallax_error" in sample:
        errors = sample["parallax_error"]
        yield from _doubtful_parallaxes(sample.get("parallax"), errors)


def _doubtful_angles(ra: np.ndarray, dec: np.ndarray) -> Doubts:
    ra, dec = ra[np.isfinite(ra)], dec[np.isfinite(dec)]
    if min(len(ra), len(dec)) < 2 * _LEAST_VALUES:
        return
    # Hours fill 0 to 24 as closely as their number allows; a strip seldom does.
    if _fills(ra, 24) and np.ptp(dec) > 60:
        yield (
            ["ra"],
            "ra stays under 24 at all declinations: is it in hours? "
            + _remedy("ra", "hour", "deg"),
        )
    if _fills(ra, 2 * np.pi) and 0.7 < np.abs(dec).max() <= np.pi / 2:
        yield (
            ["ra", "dec"],
            "ra fills 0 to 2π, and dec stays under π/2: are they in radians? "
            + _remedy("ra", "rad", "deg"),
        )


def _doubtful_bias(bias: np.ndarray) -> Doubts:
    sizes = np.abs(bias[np.abs(bias) < 99])
    if len(sizes) and np.median(sizes) > GREATEST_BIAS:
        yield (
            [BIAS],
            f"{BIAS} is about {np.median(sizes):.2g}, too large for mas: is it in "
            "microarcsec? " + _remedy(BIAS, "uas", "mas"),
        )


def _doubtful_parallaxes(parallaxes: np.ndarray | None, errors: np.ndarray) -> Doubts:
    usable = np.isfinite(errors) & (errors > 0)
    if usable.sum() < _LEAST_VALUES / 2:
        return
    error, signal = np.median(errors[usable]), np.inf
    if parallaxes is not None:
        ratios = np.abs(parallaxes[usable]) / errors[usable]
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


def _fills(ra: np.ndarray, circle: float) -> bool:
    inside = 0 <= ra.min() < ra.max() <= circle
    return inside and np.ptp(ra) > circle * (47 / 48 - 8 / len(ra))


def _remedy(name: str, likely: str, standard: str) -> str:
    return f"State the unit, as in '{name} [{likely}]' or '{name} [{standard}]'"
