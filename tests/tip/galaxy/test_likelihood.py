"""The galaxy likelihood against direct quadrature and finite differences."""

import numpy as np
import pytest
from galaxy_quadrature import direct_log_likelihood
from scipy.special import expit

from firstrung.simulate.galaxy import Camera, draw_artificial_stars
from firstrung.tip.galaxy.likelihood import GalaxyLikelihood
from firstrung.tip.galaxy.response import Response, measured_response, quoted_response

WINDOW = (24.0, 26.0)


def case(seed, scatter):
    rng = np.random.default_rng(seed)
    grid = np.arange(21, 29, 0.002)
    growth = 10 ** (0.3 * np.minimum(grid - 25, 1.5))
    lost, errors = expit((25.9 - grid) / 0.25), np.hypot(0.01, scatter * growth)
    values = {
        "tip": rng.uniform(24.7, 25.3),
        "alpha": rng.uniform(0, 0.6),
        "beta": rng.uniform(0.1, 1.5),
        "gamma": rng.uniform(-0.3, 1.5),
    }
    near_tip = values["tip"] + scatter * rng.normal(size=4)
    mag = np.concatenate([near_tip, rng.uniform(*WINDOW, 3), [24.0, 25.9999]])
    return mag, values, Response(grid, lost, 0.02 * growth, errors)


@pytest.mark.parametrize("scatter", [0.003, 0.03, 0.15])
@pytest.mark.parametrize("seed", range(2))
def test_each_star_agrees_with_quadrature(seed, scatter):
    mag, values, response = case(seed, scatter)
    fast = [GalaxyLikelihood.of(m[None], WINDOW, response)(values)[0] for m in mag]
    direct = direct_log_likelihood(mag, WINDOW, response, values)
    np.testing.assert_allclose(fast, direct, atol=1e-4, rtol=0)
    together = GalaxyLikelihood.of(mag, WINDOW, response)(values)[0]
    assert together == pytest.approx(sum(fast), abs=1e-9)


@pytest.mark.parametrize("scatter", [0.003, 0.03, 0.15])
@pytest.mark.parametrize("seed", range(4))
def test_gradient_agrees_with_finite_differences(seed, scatter):
    mag, values, response = case(seed, scatter)
    likelihood = GalaxyLikelihood.of(mag, WINDOW, response)
    for name, slope in likelihood(values)[1].items():
        up, down = (
            likelihood(values | {name: values[name] + h})[0] for h in (1e-6, -1e-6)
        )
        assert slope == pytest.approx((up - down) / 2e-6, rel=1e-5, abs=1e-6)


def test_artificial_stars_give_back_the_camera():
    camera = Camera(26.0, softness=0.2, scatter=0.15, bias=0.05)
    trials = draw_artificial_stars(200_000, 25, camera, np.random.default_rng(0))
    # A few land on a bright star, and are recovered as that star.
    trials.loc[::200, "mag_out"] -= 2
    mag = np.linspace(24, 26.2, 12)
    completeness, bias, scatter = measured_response(*trials.to_numpy().T).at(mag)
    np.testing.assert_allclose(completeness, expit((26 - mag) / 0.2), atol=0.015)
    np.testing.assert_allclose(bias, 0.05 * 10 ** (0.4 * (mag - 26)), atol=0.006)
    np.testing.assert_allclose(scatter, camera.error(mag), rtol=0.04)


def test_the_error_curve_follows_scattered_quoted_errors():
    rng = np.random.default_rng(0)
    camera, mag = Camera(27.0), rng.uniform(22, 27, 5000)
    response = quoted_response(mag, camera.error(mag) * rng.lognormal(0, 0.2, 5000))
    np.testing.assert_allclose(response.at(mag)[2], camera.error(mag), rtol=0.04)


def test_errors_that_span_many_decades_give_a_curve():
    # As variances do, if they are given for errors.
    for rng in map(np.random.default_rng, range(20)):
        mag = 28 - rng.exponential(0.7, 5000)
        error = np.hypot(0.004, 0.2 * 10 ** (0.4 * (mag - 28)))
        response = quoted_response(mag, (error * rng.lognormal(0, 0.1, 5000)) ** 2)
        assert response.at(28)[2] == pytest.approx(0.04, rel=0.1)
