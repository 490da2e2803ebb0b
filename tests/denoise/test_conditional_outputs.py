"""What the network's outputs mean, and the gradient by them, beside plain formulae."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from firstrung.denoise.prior.conditional import training
from firstrung.denoise.prior.conditional.likelihood import Likelihood
from firstrung.denoise.prior.conditional.model import mixture_from

COUNT = 37
RNG = np.random.default_rng(0)
GROUPS = np.array([[0.3, -1.0, 9.0], [-3.0, -8.0, 1.0]])
ODDS, BROAD, ERROR = np.float32(RNG.lognormal(size=(3, COUNT)) - [[3], [1], [0]])
STARS = SimpleNamespace(group=np.arange(COUNT) % 3, odds=ODDS, broad=BROAD, error=ERROR)


def plain_mixture(outputs):
    member, ones = expit(ODDS + outputs[13]), np.ones(COUNT)
    field = softmax(outputs[:4], axis=0) * (1 - member)
    weights = np.vstack([0.998 * field, 0.998 * member, 0.002 * ones])
    own = GROUPS[:, STARS.group]
    means = np.vstack([outputs[4:8], own[0], BROAD]).clip(-7, 7)
    widths = np.vstack([0.35 * np.exp(outputs[8:12]), np.exp(own[1]), 1.4 * ones])
    error = ERROR * np.exp(outputs[12].clip(0, 2))
    return weights, means, widths.clip(0.005, 1.4), error


def test_outputs_become_log_normals():
    outputs = np.float32(np.random.default_rng(1).normal(0, 3, (14, COUNT)))
    prior, error = mixture_from(outputs, GROUPS, STARS, True)
    plain = plain_mixture(outputs.astype(float))
    for ours, expected in zip((*prior, error), plain, strict=True):
        assert_allclose(ours, expected, rtol=1e-5)
    assert_allclose(mixture_from(outputs, GROUPS, STARS, False).error, ERROR)


def test_the_gradient_by_the_outputs():
    rng, stars = np.random.default_rng(2), 100
    outputs = np.float32(rng.uniform(0.1, 1, (14, COUNT)))
    by_parts, by_error = rng.normal(size=(3, 6, COUNT)), rng.normal(size=COUNT)
    shape = training._SHAPE_PENALTY + training._SHAPE_STARS / stars
    scale = training._ERROR_PENALTY + training._ERROR_STARS / stars

    def height(outputs):
        weights, means, widths, error = plain_mixture(outputs)
        gain = (by_parts * [np.log(weights), means, np.log(widths)]).sum()
        gain += by_error @ np.log(error)
        squares = (outputs[:4] ** 2).sum() / 5 + 4 * outputs[4:8].var(axis=0).sum()
        squares += (outputs[8:12] ** 2).sum() + (outputs[13] ** 2).sum()
        strays = ((outputs[12] - training._USUAL_ERROR) ** 2).sum()
        return (gain - shape * squares / 2 - scale * strays / 2) / COUNT

    found = Likelihood(ERROR, *np.float32(by_parts), np.float32(by_error))
    weights = mixture_from(outputs, GROUPS, STARS, True).prior.weights
    pulls = training._on_outputs(outputs, weights, found, True, stars)
    for row in np.eye(14):
        step = 1e-4 * row[:, None] * rng.normal(size=COUNT)
        slope = (height(outputs + step) - height(outputs - step)) / 2
        assert (pulls * step).sum() == pytest.approx(slope, rel=1e-3)
