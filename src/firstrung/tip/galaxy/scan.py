"""The probability of each trial tip, with every other parameter integrated out.

At each trial tip the other parameters are fitted by Fisher scoring, and integrated by
Laplace's approximation.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv
from scipy.special import gammaln

from firstrung.numerics.compiled import kernel
from firstrung.tip.galaxy.diagram import Grid
from firstrung.tip.galaxy.model import expected_stars
from firstrung.tip.galaxy.priors import Prior

# No smooth model is right to better than this share of a cell's stars. So the counts
# are negative binomial, and a crowded cell cannot outvote the edge.
MISFIT = 0.15
_SIZE = MISFIT**-2
_MOST_STEPS = 25
# A neighbour's start that gains less than this in ln L has found nothing new.
_NEWS = 0.3


@dataclass(frozen=True)
class Trial:
    """The best `point` for one `tip`; `height` is ln L + ln prior, up to a constant."""

    tip: float
    point: NDArray[np.float64]
    height: float
    information: NDArray[np.float64]

    @cached_property
    def evidence(self) -> float:
        """ln of the integral over the other parameters, up to a constant."""
        return self.height - 0.5 * float(np.linalg.slogdet(self.information)[1])


def log_likelihood(stars: NDArray, expected: NDArray) -> float:
    constant = gammaln(stars + _SIZE) - gammaln(_SIZE) - gammaln(stars + 1)
    return _varying(stars, expected) + float((constant - stars * np.log(_SIZE)).sum())


def _varying(stars: NDArray, expected: NDArray) -> float:
    """The part of ln L that depends on the model."""
    return float(
        stars @ np.log(expected) - (stars + _SIZE) @ np.log1p(expected / _SIZE)
    )


@kernel
def _score(
    stars: NDArray, expected: NDArray, slopes: NDArray
) -> tuple[NDArray, NDArray]:
    """The gradient of ln L, and Fisher's information, which needs few digits.

    A BLAS would share so small a product among threads, at many times the cost.
    """
    cells, count = slopes.shape
    gradient, roots = np.zeros(count), np.empty((count, cells), np.float32)
    for cell in range(cells):
        trust = 1 / (1 + expected[cell] / _SIZE)
        excess = (stars[cell] - expected[cell]) * trust
        root = math.sqrt(expected[cell] * trust)
        for one in range(count):
            gradient[one] += excess * slopes[cell, one]
            # A product too small for single precision would be very slow.
            term = root * slopes[cell, one]
            roots[one, cell] = term if abs(term) > 1e-12 else 0.0
    information = np.empty((count, count))
    for one in range(count):
        for other in range(one + 1):
            total = np.float32(0)
            for cell in range(cells):
                total += roots[one, cell] * roots[other, cell]
            information[one, other] = information[other, one] = total
    return gradient, information


def climb(
    grid: Grid, prior: Prior, tip: float, start: NDArray, tolerance: float
) -> Trial:
    """Scoring with Levenberg's damping, until a step gains less than `tolerance`."""

    def at(point: NDArray) -> tuple[float, NDArray, NDArray, NDArray]:
        expected, slopes = expected_stars(grid.cells, tip, point)
        pull = prior.precision @ (point - prior.mean)
        height = _varying(grid.stars, expected) - 0.5 * pull @ (point - prior.mean)
        return height, expected, slopes, pull

    point, damping = start, 0.0
    height, expected, slopes, pull = at(point)
    for _ in range(_MOST_STEPS):
        gradient, information = _score(grid.stars, expected, slopes)
        gradient, information = gradient - pull, information + prior.precision
        while damping < 1e5:
            _, step, failed = dposv(
                information + np.diag(damping / prior.strides**2), gradient
            )
            if not failed:
                if not damping and gradient @ step / 2 < tolerance:
                    return Trial(tip, point, height, information)
                step /= max(1, np.abs(step / prior.strides).max())
                if (higher := at(point + step))[0] > height:
                    break
            damping = max(4 * damping, 4)
        else:
            break
        gain, point = higher[0] - height, point + step
        height, expected, slopes, pull = higher
        damping = damping / 4 if damping > 2 else 0.0
        if gain < tolerance:
            break
    return Trial(tip, point, height, information)


def scan(
    grid: Grid,
    prior: Prior,
    tips: NDArray,
    starts: Iterable[tuple[int, NDArray]],
    *,
    depth: float,
    tolerance: float,
) -> list[Trial]:
    """Trials at the `tips` that have `starts`, and all within `depth` of the best.

    Each good trial lends its point to its neighbours as a start. So a better solution
    of the other parameters spreads along the tips for as far as it is better.
    """
    trials: dict[int, Trial] = {}
    for index, start in starts:
        trial = climb(grid, prior, tips[index], start, 5 * tolerance)
        if index not in trials or trial.height > trials[index].height:
            trials[index] = trial
    waiting = set(trials)
    while waiting:
        index = max(waiting, key=lambda one: (trials[one].height, one))
        waiting.remove(index)
        lender = trials[index]
        if lender.height < max(trial.height for trial in trials.values()) - depth:
            break
        for near in {max(index - 1, 0), min(index + 1, len(tips) - 1)} - {index}:
            known = trials[near].height if near in trials else -np.inf
            if near in waiting or known < lender.height:
                trial = climb(grid, prior, tips[near], lender.point, tolerance)
                if trial.height > known:
                    trials[near] = trial
                if trial.height > known + _NEWS:
                    waiting.add(near)
    return [trials[index] for index in sorted(trials)]
