"""Newton's climbs and Laplace's marginal, on a funnel whose integral is known."""

import numpy as np
import pytest
from scipy.stats import norm

from firstrung.errors import FitError
from firstrung.fitting.laplace import marginalise
from firstrung.fitting.newton import climb
from firstrung.fitting.parameters import GaussianPrior, Parameter
from firstrung.fitting.surface import Surface


def funnel(values):
    """x is a unit Gaussian, and y is Gaussian about x with a width of exp(x / 2)."""
    x, gap = values["x"], values["y"] - values["x"]
    pull = gap * np.exp(-x)
    height = -(x**2 + x + gap * pull) / 2
    return height, {"x": -x - 0.5 + pull + gap * pull / 2, "y": -pull}


def surface(low=-9.0, prior=None):
    parameters = {"x": Parameter(2, low, 9, 0.3), "y": Parameter(-3, -20, 20, 0.3)}
    first = Surface(funnel, parameters, {}, prior)
    return first.starting_at(climb(first, first.start).position)


def test_a_climb_finds_the_maximum_or_the_bound():
    for low, top in ((-9, -0.5), (1, 1)):
        found = surface(low)
        assert found.values(found.start) == pytest.approx(
            {"x": top, "y": top}, abs=0.01
        )


def test_the_marginal_is_not_the_profile():
    marginal = marginalise(surface(), "x", 0.7)
    levels = norm.cdf([-1, 0, 1])
    assert marginal.quantiles(levels) == pytest.approx([-1, 0, 1], abs=0.01)
    assert marginal.quantiles(levels, blur=0.75)[2] == pytest.approx(1.25, abs=0.01)
    assert marginal.moments("y") == pytest.approx(
        (0, (1 + np.exp(0.5)) ** 0.5), abs=0.02
    )


def test_another_prior_needs_no_new_climb():
    old, new = (
        GaussianPrior(["y"], [0.0], [[1.0]]),
        GaussianPrior(["y"], [1.0], [[1.0]]),
    )
    foretold = marginalise(surface(prior=old), "x", 0.5).under(new, old)
    found = marginalise(surface(prior=new), "x", 0.5)
    assert foretold.quantiles([0.2, 0.8]) == pytest.approx(
        found.quantiles([0.2, 0.8]), abs=0.01
    )


def test_a_parameter_with_two_maxima_can_be_summed():
    def twins(values):
        """Half the mass is about (−1, −1), and half about (1, 1)."""
        x, y = values["x"], values["y"]
        both = x + 4 * y
        height = np.logaddexp(both, -both) - x**2 / 2 - 2 * y**2
        return height, {"x": np.tanh(both) - x, "y": 4 * (np.tanh(both) - y)}

    parameters = {name: Parameter(1, -9, 9, 0.3) for name in "xy"}
    summed = "y", np.linspace(-4, 4, 21)
    marginal = marginalise(Surface(twins, parameters, {}), "x", 0.4, summed)
    assert marginal.quantiles(0.5) == pytest.approx(0, abs=0.1)


def test_a_posterior_that_a_bound_cuts_is_refused():
    with pytest.raises(FitError, match="reaches an end"):
        marginalise(surface(low=-2), "x", 0.5)
