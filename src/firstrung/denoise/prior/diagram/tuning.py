"""Settings that the data can choose."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from firstrung.errors import FitError
from firstrung.xd.fit import FitSettings, fit_mixture
from firstrung.xd.inference import score_samples
from firstrung.xd.mixture import Floats
from firstrung.xd.points import Points

_MOST_POINTS = 500_000
_SCALE_STEP = 0.2  # In ln scale.
_GREATEST_SCALE = 5.0
# A sample that gives a larger formal error is also too small for enough components,
# and its estimate comes out low.
_WORST_PRECISION = 0.015
_UNKNOWN_SCALE = (
    "these stars do not tell the scale of their parallax errors: that takes some ten "
    "thousand, among them similar stars with unlike errors. Give the scale as a number"
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ErrorScale:
    """An estimated factor on quoted errors, with its formal standard error."""

    value: float
    error: float


def choose_components(settings: FitSettings, values: Floats, noise: Floats) -> int:
    """The power of two, up to the settings' own number, that predicts best.

    A fifth of the points is held out. Doubling ends when it has twice failed to gain a
    standard error in their likelihood.
    """
    generator = np.random.default_rng(settings.seed)
    rows = generator.permutation(len(values))[:_MOST_POINTS]
    held_out, fitted = np.split(rows, [len(rows) // 5])
    training = Points(values[fitted], noise[fitted])
    chosen, best, count = 1, None, 1
    while count <= min(settings.n_components, 4 * chosen):
        trial = fit_mixture(replace(settings, n_components=count), training)
        scores = score_samples(trial.mixture, values[held_out], noise[held_out])
        # One wild point must not decide.
        gains = np.clip(scores - (scores if best is None else best), -10, 10)
        logger.debug("%d components: held-out mean ln L %.5f", count, scores.mean())
        if best is None or gains.mean() > gains.std() / np.sqrt(len(gains)):
            chosen, best = count, scores
        count *= 2
    return chosen


def fit_error_scale(
    settings: FitSettings, values: Floats, noise: Callable[[float], Floats]
) -> ErrorScale:
    """The scale that maximises the likelihood, with the mixture fitted at each.

    It is found where the profile's slope is zero. Unlike the profile's height, that
    hardly depends on which of its many maxima the mixture has reached.
    """

    @cache
    def slope(log_scale: float) -> float:
        fit = fit_mixture(settings, Points(values, noise(math.exp(log_scale))))
        up, down = (
            score_samples(fit.mixture, values, noise(math.exp(log_scale + step)))
            for step in (0.01, -0.01)
        )
        # A few wild parallaxes (beyond 5σ) must not decide.
        return float(np.minimum((up - down) / 0.02, 25).sum())

    step = math.copysign(_SCALE_STEP, slope(0.0))
    near = 0.0
    while slope(near + step) * step > 0:
        if abs(near := near + step) > math.log(_GREATEST_SCALE):
            raise FitError(_UNKNOWN_SCALE)
    low, high = sorted([near, near + step])
    for _ in range(2):  # False position.
        root = low + (high - low) * slope(low) / (slope(low) - slope(high))
        low, high = (root, high) if slope(root) > 0 else (low, root)
    root = low + (high - low) * slope(low) / (slope(low) - slope(high))
    # Errors that are too large always show. The scale is known if too small ones do.
    curvature = slope(root - _SCALE_STEP) / _SCALE_STEP
    if curvature < _WORST_PRECISION**-2:
        raise FitError(_UNKNOWN_SCALE)
    return ErrorScale(math.exp(root), math.exp(root) / math.sqrt(curvature))
