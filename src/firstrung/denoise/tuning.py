"""Settings that the data can choose."""

import logging
from dataclasses import replace

import numpy as np

from firstrung.denoise.mixture import Floats
from firstrung.denoise.xd import XD

_MOST_POINTS = 500_000

logger = logging.getLogger(__name__)


def choose_components(estimator: XD, values: Floats, noise: Floats) -> int:
    """The power of two, up to the estimator's own number, that predicts best.

    A fifth of the points is held out. Doubling ends when it has twice failed to gain a
    standard error in their likelihood.
    """
    generator = np.random.default_rng(estimator.seed)
    rows = generator.permutation(len(values))[:_MOST_POINTS]
    held_out, fitted = np.split(rows, [len(rows) // 5])
    training, testing = ((values[part], noise[part]) for part in (fitted, held_out))
    chosen, best, count = 1, None, 1
    while count <= min(estimator.n_components, 4 * chosen):
        trial = replace(estimator, n_components=count).fit(*training)
        # One wild point must not decide.
        scores = trial.score_samples(*testing)
        gains = np.clip(scores - (scores if best is None else best), -10, 10)
        logger.debug("%d components: held-out mean ln L %.5f", count, scores.mean())
        if best is None or gains.mean() > gains.std() / np.sqrt(len(gains)):
            chosen, best = count, scores
        count *= 2
    return chosen
