"""Noticing that a table was cut on parallax, or on its signal to noise.

Noise blurs every true edge of a distribution of parallaxes over at least their errors.
An edge that is far sharper than that is a cut.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_RANKS = (5, 10, 15, 25, 50)
_CHANCE = 1e-4
_NORMAL = NormalDist()


@dataclass(frozen=True)
class ParallaxCuts:
    """Limits on the catalogue's parallax (mas), and on that over its quoted error.

    `keeps_negative` marks a cut such as error / parallax < 0.2, which every negative
    parallax passes.
    """

    least: float | None = None
    greatest: float | None = None
    least_ratio: float | None = None
    keeps_negative: bool = False

    def __bool__(self) -> bool:
        return self != ParallaxCuts()

    def __str__(self) -> str:
        limits = {
            "parallax > {:.2f} mas": self.least,
            "parallax < {:.2f} mas": self.greatest,
            "parallax / error > {:.2f}": self.least_ratio,
        }
        cuts = [text.format(x) for text, x in limits.items() if x is not None]
        return " and ".join(cuts) + " or negative" * self.keeps_negative

    def edges(self, error: Floats) -> Floats:
        """(3, N): a parallax is kept below the first, or between the other two."""
        edges = np.array([[-np.inf], [-np.inf], [np.inf]]).repeat(len(error), axis=1)
        if self.keeps_negative:
            edges[0] = 0
        if self.least is not None:
            edges[1] = self.least
        if self.least_ratio is not None:
            edges[1] = np.maximum(edges[1], self.least_ratio * error)
        if self.greatest is not None:
            edges[2] = self.greatest
        return edges


def find_cuts(parallax: Floats, error: Floats) -> ParallaxCuts:
    """The cuts that these finite parallaxes and positive errors show.

    A cut that few stars lie near goes unnoticed, and matters to as few.
    """
    ratio, unit = parallax / error, np.ones(len(error))
    least, least_ratio = _edge(parallax, error), _edge(ratio, unit)
    negated = _edge(-parallax, error)
    keeps_negative = False
    if least is None and least_ratio is None and (ratio < 0).any():
        # Uncut, the positive ratios start at zero as densely as they go on.
        gap = _edge(ratio[ratio > 0], unit[ratio > 0])
        keeps_negative = gap is not None and gap > 1
        least_ratio = gap if keeps_negative else None
    if least is not None and least_ratio is not None:
        # One cut shows in both where errors are alike, or where it is at zero.
        on_ratio = least_ratio * error > least
        share = on_ratio[np.argsort(ratio)[: _RANKS[-1]]].mean()
        least_ratio = least_ratio if share > 0.5 and abs(least_ratio) > 0.1 else None
    greatest = None if negated is None else -negated
    return ParallaxCuts(least, greatest, least_ratio, keeps_negative)


def _edge(values: Floats, noise: Floats) -> float | None:
    """The least value, if the next ones crowd on it more than noise allows.

    If a share F of noisy values lies under s errors above a limit, then at least
    Φ(Φ⁻¹(F) − s) lies below the limit: as many as if all true values were equal. That
    bounds the chance that of k such values, none is below it.
    """
    if not (ranks := [rank for rank in _RANKS if rank <= len(values) / 2]):
        return None
    lowest = np.unique(np.sort(values)[: _RANKS[-1]])
    rounding = min(np.diff(lowest), default=0)
    heights = np.sort((values - lowest[0] + rounding) / noise)
    for rank in ranks:
        share = (rank - 1) / len(values)
        below = _NORMAL.cdf(_NORMAL.inv_cdf(share) - heights[rank - 1])
        if (1 - below / share) ** (rank - 1) < _CHANCE:
            return float(lowest[0])
    return None
