"""A check of a prior that needs no true distances.

In any bin of what the prior knows, the posterior means must average to the measured
parallaxes. And it must predict stars that it has not seen better than a broad prior.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from firstrung.denoise.screening import Mask
from firstrung.xd.mixture import Floats

_BINNED = {
    "mag": ("mag",),
    "colour": ("colour",),
    "position": ("longitude", "latitude"),
}
_STARS_A_BIN, _MOST_BINS = 100, 16
_BEYOND_ALL = 1e9
# A bin fails if it is this many standard errors off, and by this share of its
# posteriors' width: in a large table, a shift that harms no star is still significant.
_SIGNIFICANT, _HARMFUL = 4, 0.25
_WILDEST = 4  # One spurious parallax counts as no more errors off than this.


class Outcomes(NamedTuple):
    """For each star, in mas: its parallax and error; its posterior's mean and width;
    and by how much a cut is expected to have raised the parallax. `gain` is ln L less
    that under the broad prior, or NaN for a star that was not held out."""

    parallax: Floats
    error: Floats
    mean: Floats
    width: Floats
    raised: Floats
    gain: Floats


@dataclass(frozen=True)
class Bin:
    """`shift` is the posterior means less the parallaxes, in units of their errors."""

    quantity: str
    limits: dict[str, tuple[float, float]]
    stars: int
    shift: float
    shift_error: float
    failed: bool

    def holds(self, values: Mapping[str, Floats]) -> Mask:
        return _within(values, self.limits)


@dataclass(frozen=True)
class Check:
    """`gain` is the mean of `Outcomes.gain`, if any star was held out."""

    gain: float | None
    bins: tuple[Bin, ...]

    @property
    def failures(self) -> list[Bin]:
        return [one for one in self.bins if one.failed]


def check_outcomes(values: Mapping[str, Floats], outcomes: Outcomes) -> Check:
    """`values` holds the stars' places on the prior's axes, by name."""
    everyone = np.ones(len(outcomes.gain), bool)
    bins = [_judge("all", {}, outcomes, everyone)]
    for quantity, axes in _BINNED.items():
        if values.keys() >= set(axes):
            for limits in _limits({axis: values[axis] for axis in axes}):
                if (inside := _within(values, limits)).any():
                    bins.append(_judge(quantity, limits, outcomes, inside))
    gains = outcomes.gain[np.isfinite(outcomes.gain)]
    return Check(float(gains.mean()) if len(gains) else None, tuple(bins))


def _limits(values: Mapping[str, Floats]) -> Iterator[dict[str, tuple[float, float]]]:
    """Equally full steps on each axis."""
    edges = []
    for places in values.values():
        places = places[np.isfinite(places)]
        count = min(len(places) // _STARS_A_BIN, _MOST_BINS) ** (1 / len(values))
        levels = np.linspace(0, 1, int(count) + 1)[1:-1]
        inner = np.unique(np.quantile(places, levels)).tolist() if len(levels) else []
        edges.append(pairwise([-_BEYOND_ALL, *inner, _BEYOND_ALL]))
    return (dict(zip(values, cell, strict=True)) for cell in product(*edges))


def _within(
    values: Mapping[str, Floats], limits: Mapping[str, tuple[float, float]]
) -> Mask:
    inside = [
        (values[n] >= low) & (values[n] < high) for n, (low, high) in limits.items()
    ]
    return np.all(inside, axis=0)


def _judge(
    quantity: str,
    limits: dict[str, tuple[float, float]],
    outcomes: Outcomes,
    inside: Mask,
) -> Bin:
    parallax, error, mean, width, raised, gain = (array[inside] for array in outcomes)
    shift, shift_error = _average((mean + raised - parallax) / error)
    harmful = _HARMFUL * np.mean(width / error)
    shifted = abs(shift) > max(_SIGNIFICANT * shift_error, harmful)
    mean_gain, gain_error = _average(gain[np.isfinite(gain)])
    failed = bool(shifted or mean_gain < -_SIGNIFICANT * gain_error)
    return Bin(quantity, limits, len(error), shift, shift_error, failed)


def _average(values: Floats) -> tuple[float, float]:
    """The mean and its error. One made-up outlier keeps a few values from deciding."""
    values, count = values.clip(-_WILDEST, _WILDEST), max(len(values), 1)
    mean = float(values.sum()) / count
    return mean, math.sqrt(np.square(values - mean).sum() + _WILDEST**2) / count
