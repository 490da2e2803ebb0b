from dataclasses import replace

import numpy as np
import pytest

from firstrung.errors import InputError
from firstrung.fitting.intervals import trace_profile
from firstrung.fitting.maximum import maximise
from firstrung.fitting.parameters import GaussianPrior, Parameter
from firstrung.fitting.surface import Surface

PARAMETERS = {"tip": Parameter(0, -5, 5, 0.3), "beta": Parameter(0, -5, 5, 0.3)}
COVARIANCE = np.array([[0.04, 0.05], [0.05, 0.09]])
TIPS = np.linspace(-4, 4, 17)


def numerically(function):
    def log_likelihood(values):
        def slope(name):
            up, down = (
                function(**values | {name: values[name] + s}) for s in (1e-6, -1e-6)
            )
            return (up - down) / 2e-6

        return function(**values), {name: slope(name) for name in values}

    return log_likelihood


def gaussian(tip, beta):
    offset = np.array([tip - 1, beta + 2])
    return -0.5 * offset @ np.linalg.solve(COVARIANCE, offset)


def fit_of(function, fixed=None, prior=None, parameters=PARAMETERS):
    surface = Surface(numerically(function), parameters, fixed or {}, prior)
    return maximise(surface, "tip", TIPS)


def test_gaussian_errors_and_intervals():
    fit = fit_of(gaussian)
    assert fit.converged
    assert (fit["tip"].value, fit["tip"].error) == pytest.approx((1, 0.2), abs=1e-3)
    assert (fit["beta"].lower, fit["beta"].upper) == pytest.approx(
        (-2.3, -1.7), abs=1e-3
    )
    assert fit.covariance["tip"]["beta"] == pytest.approx(0.05, abs=1e-4)


def test_a_known_curvature_leads_straight_along_a_profile():
    asked = []
    surface = Surface(
        lambda values: asked.append(values) or numerically(gaussian)(values),
        PARAMETERS,
        {},
    )
    fit = fit_of(gaussian)
    best = surface.at(surface.position(fit.values))
    best = replace(best, metric=surface.metric_of(fit))
    points = trace_profile(surface, best, [{"tip": 1.2}, {"tip": 1.4}])
    assert [point.height for point in points] == pytest.approx([-0.5, -2], abs=1e-3)
    assert len(asked) == 3


def test_a_fixed_parameter_narrows_the_other():
    fit = fit_of(gaussian, {"beta": -2})
    assert fit["tip"].error == pytest.approx(np.sqrt(0.04 - 0.05**2 / 0.09), abs=1e-4)
    assert fit["beta"].fixed


def test_asymmetric_interval_of_a_logarithmic_parameter():
    parameters = PARAMETERS | {"beta": Parameter(1, 0.01, 100, 0.3, logarithmic=True)}
    fit = fit_of(
        lambda tip, beta: 3 * np.log(beta) - beta - tip**2, parameters=parameters
    )
    # Three Poisson counts.
    assert (fit["beta"].lower, fit["beta"].upper) == pytest.approx(
        (1.584, 5.080), abs=5e-3
    )
    assert fit["beta"].error == pytest.approx(3**0.5, abs=2e-3)


def test_prior_is_used_but_left_out_of_the_log_likelihood():
    prior = GaussianPrior(["beta"], [-1.4], [[0.09]])
    fit = fit_of(gaussian, prior=prior)
    assert fit["beta"].value == pytest.approx(-1.7, abs=1e-3)
    assert fit.log_likelihood == pytest.approx(-0.5, abs=1e-3)


def test_a_second_maximum_is_reported_and_spanned():
    def two_peaks(tip, beta):
        return np.logaddexp(-8 * (tip - 2) ** 2, -0.3 - 8 * (tip + 2) ** 2) - beta**2

    fit = fit_of(two_peaks)
    assert fit["tip"].value == pytest.approx(2, abs=1e-3)
    assert fit["tip"].lower < -2
    assert "second maximum at tip = -2.000" in fit.notes[0]


def test_a_tip_at_its_bound_is_no_result():
    fit = fit_of(lambda tip, beta: tip - beta**2)
    assert not fit.converged
    assert fit["tip"].error is None
    assert "NO RESULT: tip ran to its bound" in fit.describe("data")


def test_another_parameter_at_its_bound_is_reported():
    fit = fit_of(lambda tip, beta: beta - tip**2)
    assert (fit.converged, fit.usable) == (False, True)
    assert fit["beta"].at_bound
    assert "NOT CONVERGED: beta ran to its bound" in fit.describe("data")


def test_a_tip_that_the_data_do_not_determine_is_no_result():
    fit = fit_of(lambda tip, beta: -(beta**2))
    assert (fit.converged, fit.usable) == (False, False)
    assert (fit["tip"].lower, fit["tip"].upper) == pytest.approx((-5, 5))


@pytest.mark.parametrize(
    ("fixed", "message"), [({"Beta": 0}, "did you mean beta"), ({"tip": 9}, "outside")]
)
def test_bad_fixed_values(fixed, message):
    with pytest.raises(InputError, match=message):
        fit_of(gaussian, fixed)
