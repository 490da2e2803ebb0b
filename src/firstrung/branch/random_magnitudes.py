"""Drawing magnitudes from the broken power law of Li et al. 2022 (Eq. 7)."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import exprel


def draw_magnitudes(
    count: int | tuple[int, ...],
    truth: Mapping[str, float],
    brightest: ArrayLike,
    faintest: ArrayLike,
    rng: np.random.Generator,
) -> NDArray[np.float64]:
    """True magnitudes between two limits, which broadcast against `count`.

    `truth` holds tip, alpha, beta and gamma. Each star picks a side of the tip by the
    number of stars there, and then inverts that side's cumulative distribution.
    """
    (low, split, high), (bright_rate, faint_rate) = _sides(truth, brightest, faintest)
    bright = _stars_between(low, split, bright_rate)
    faint = _stars_between(split, high, faint_rate) * 10 ** truth["beta"]

    is_faint = rng.random(count) < faint / (bright + faint)
    growth = np.where(
        is_faint,
        np.expm1(faint_rate * (high - split)),
        np.expm1(bright_rate * (split - low)),
    )
    rate = np.where(is_faint, faint_rate, bright_rate)
    start = np.where(is_faint, split, low) + truth["tip"]
    return start + np.log1p(rng.random(count) * growth) / rate


def count_between(
    truth: Mapping[str, float], brightest: ArrayLike, faintest: ArrayLike
) -> NDArray[np.float64]:
    """The integral of the luminosity function between two magnitudes."""
    (low, split, high), (bright_rate, faint_rate) = _sides(truth, brightest, faintest)
    faint = _stars_between(split, high, faint_rate) * 10 ** truth["beta"]
    return _stars_between(low, split, bright_rate) + faint


def _sides(
    truth: Mapping[str, float], brightest: ArrayLike, faintest: ArrayLike
) -> tuple[list[NDArray], list[float]]:
    """The limits and the break between them, from the tip; and each side's rate."""
    low, high = (np.asarray(limit) - truth["tip"] for limit in (brightest, faintest))
    rates = [math.log(10) * (truth[slope] or 1e-12) for slope in ("gamma", "alpha")]
    return [low, np.clip(0.0, low, high), high], rates


def _stars_between(low: NDArray, high: NDArray, rate: float) -> NDArray[np.float64]:
    return np.exp(rate * high) * (high - low) * exprel(-rate * (high - low))
