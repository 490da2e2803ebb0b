"""The tip's posterior as a curve: its median, errors and rivals, and any refusal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter1d

from firstrung.fitting.result import Estimate
from firstrung.tip.galaxy.result import Rival
from firstrung.tip.galaxy.settings import GUESS_REACH, LEAST_DEPTH

STEP = 0.002
# ln of a probability that counts as none.
NONE = -50.0
# A tip is refused if there is more than this chance that it lies outside the table, or
# farther than `REACH` from the median.
DOUBT, REACH = 0.05, 0.5
# The asymptotic giants set in up to this far above the tip, and the model tells their
# onset from a tip less well than it claims. So a table that ends within this of an edge
# must leave far less chance that the tip lies below it.
HIGHEST_ONSET, SHALLOW_DOUBT = 1.5, 1e-4
_LEAST_RIVAL = 0.01
# A guess is contradicted if the stars give its range less than this probability.
_CONTRADICTED = 1e-4
_QUANTILES = (0.02275, 0.15866, 0.5, 0.84134, 0.97725)


@dataclass(frozen=True)
class Curve:
    """ln of the posterior, up to a constant, at ascending `tips`; linear between them.

    The table can show a tip only within `shown`. Beyond that the curve says how well
    the stars are explained as lying all above the tip, or all below it.
    """

    tips: list[float]
    heights: list[float]
    shown: tuple[float, float]

    @classmethod
    def of(
        cls, tips: ArrayLike, heights: ArrayLike, shown: tuple[float, float]
    ) -> Self:
        relative = np.maximum(np.asarray(heights) - np.max(heights), NONE)
        return cls(
            np.asarray(tips).round(4).tolist(), relative.round(3).tolist(), shown
        )

    @property
    def nodes(self) -> NDArray[np.float64]:
        return nodes_between(self.tips[0], self.tips[-1])

    def density(self, nodes: NDArray, scatter: float = 0.0) -> NDArray[np.float64]:
        """Per mag, at even `nodes`, blurred by `scatter`; level past the last tips."""
        total = np.exp(np.interp(self.nodes, self.tips, self.heights)).sum() * STEP
        density = np.exp(np.interp(nodes, self.tips, self.heights)) / total
        if scatter:
            return gaussian_filter1d(density, scatter / STEP, mode="nearest")
        return density

    def blurred(self, scatter: float) -> "Curve":
        return curve_at(self.nodes, self.density(self.nodes, scatter), self.shown)

    def probability(self, low: float, high: float) -> float:
        nodes = self.nodes
        return float(self.density(nodes)[(low <= nodes) & (nodes <= high)].sum() * STEP)

    @property
    def peak(self) -> float:
        return self.tips[int(np.argmax(self.heights))]

    def quantiles(self, shares: Sequence[float]) -> list[float]:
        nodes = self.nodes
        below = np.cumsum(self.density(nodes)) * STEP
        return np.interp(shares, below, nodes + STEP / 2).tolist()

    def estimate(self) -> Estimate:
        """The median and 68% interval.

        The error is half of that interval, or a quarter of the 95% interval if that is
        more, so that it holds tails and rivals.
        """
        first, lower, median, upper, last = self.quantiles(_QUANTILES)
        return Estimate(
            median, max((upper - lower) / 2, (last - first) / 4), lower, upper
        )

    def rivals(self) -> list[Rival]:
        """The other maxima that hold 1% of the probability, the likeliest first."""
        return [one for one in self._maxima()[1:] if one.probability >= _LEAST_RIVAL]

    def _maxima(self) -> list[Rival]:
        """The likeliest first. Between any two, the curve dips by a factor e."""
        tips, heights = np.array(self.tips), np.array(self.heights)
        peaks = _peaks(heights)
        dips = [tips[a + heights[a:b].argmin()] for a, b in pairwise(peaks)]
        ends = [-math.inf, *dips, math.inf]
        shares = map(self.probability, ends, ends[1:])
        return sorted(
            map(Rival, tips[peaks].tolist(), shares), key=lambda r: -r.probability
        )

    def significance(self) -> float:
        """Of the best tip against the best that cannot be shown, as if Gaussian."""
        ends = np.interp(self.shown, self.tips, self.heights)
        (first, last), points = self.shown, zip(self.tips, self.heights, strict=True)
        beyond = (height for tip, height in points if not first < tip < last)
        return math.sqrt(-2 * min(max(*ends, *beyond), 0))

    def refusal(self) -> str | None:
        """Why this is no measurement of a tip; None if it is one."""
        first, last = self.shown
        brighter = self.probability(-math.inf, first)
        fainter = self.probability(last, math.inf)
        if brighter > max(fainter, DOUBT):
            return (
                f"shows no clear tip: there is a chance of {_percent(brighter)} "
                f"that it lies above {first:.2f} mag, where the table starts; "
                "colours or a --guess may settle it"
            )
        shallow = last + LEAST_DEPTH - self.peak < HIGHEST_ONSET
        if fainter > (SHALLOW_DOUBT if shallow else DOUBT):
            return (
                f"shows no clear tip: there is a chance of {_percent(fainter)} "
                f"that it lies below {last:.2f} mag, too near the table's end or "
                "past it"
            )
        low, _, median, _, high = self.quantiles(_QUANTILES)
        if self.probability(median - REACH, median + REACH) >= 1 - DOUBT:
            return None
        spread = f"it may lie anywhere from {low:.2f} to {high:.2f} mag"
        if self.rivals():
            one, other, *_ = self._maxima()
            spread = f"it may lie at {one.tip:.2f} or at {other.tip:.2f} mag"
        return f"shows no clear tip: {spread}; a --guess or more fields may settle it"

    def contradiction(self, guess: float) -> str | None:
        """Why the tip is not within reach of `guess`; None if it may be."""
        low, high = guess - GUESS_REACH, guess + GUESS_REACH
        peak = self.within(guess).peak
        at_bound = min(peak - low, high - peak) < STEP
        if self.probability(low, high) >= _CONTRADICTED and not at_bound:
            return None
        lacks = f"shows no tip within {GUESS_REACH} mag of the guess, {guess:g}"
        if not self.shown[0] < self.peak < self.shown[1]:
            return (
                f"{lacks}; it can show one from {self.shown[0]:.2f} to "
                f"{self.shown[1]:.2f}"
            )
        return f"{lacks}; the clearest is at {self.peak:.1f}"

    def within(self, guess: float) -> Self:
        """The curve under a prior that ends `GUESS_REACH` from `guess`."""
        low, high = guess - GUESS_REACH, guess + GUESS_REACH
        tips = [low, *(tip for tip in self.tips if low < tip < high), high]
        heights = np.interp(tips, self.tips, self.heights)
        heights = np.pad(heights - heights.max(), 1, constant_values=NONE)
        return replace(
            self, tips=[low - STEP, *tips, high + STEP], heights=heights.tolist()
        )


def _peaks(heights: NDArray) -> list[int]:
    """The maxima that stand 1 above the dips on both sides; the ends count as dips."""
    peaks, top, lowest, rising = [], 0, -math.inf, True
    for index, height in enumerate([*heights.tolist(), -math.inf]):
        if rising and height < heights[top] - 1:
            peaks.append(top)
            lowest, rising = height, False
        elif rising:
            top = index if height > heights[top] else top
        elif height > lowest + 1:
            top, rising = index, True
        else:
            lowest = min(lowest, height)
    return peaks


def _percent(chance: float) -> str:
    return f"{100 * min(chance, 0.99):.2g}%"


def nodes_between(low: float, high: float) -> NDArray:
    return STEP * np.arange(math.floor(low / STEP), math.ceil(high / STEP) + 1)


def curve_at(nodes: NDArray, density: NDArray, shown: tuple[float, float]) -> Curve:
    return Curve.of(nodes, np.log(np.maximum(density, 1e-300)), shown)
