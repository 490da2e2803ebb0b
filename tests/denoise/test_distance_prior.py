import numpy as np
import pytest

from firstrung.denoise.paper.distance_prior import distance_prior_moments


def over_distance(value, error, length):
    """A dense sum in distance itself, which needs no Jacobian."""
    r = np.geomspace(1e-4, 1e4, 150_001)
    if value > 100 * error:
        r = 1 / np.linspace(value + 20 * error, value - 20 * error, 20_001)
    log_density = 2 * np.log(r) - r / length - 0.5 * ((1 / r - value) / error) ** 2
    weights = np.exp(log_density - log_density.max()) * np.gradient(r)
    mean = np.average(1 / r, weights=weights)
    return mean, np.sqrt(np.average((1 / r - mean) ** 2, weights=weights))


@pytest.mark.parametrize("length", [0.1, 1.35])
def test_it_agrees_with_direct_quadrature(length):
    rng = np.random.default_rng(0)
    error = 10 ** rng.uniform(-2, 1, 60)
    # Negative, two-peaked (near 5) and precise.
    ratio = np.r_[rng.uniform(-6, 14, 50), -40, 0, np.geomspace(15, 1e4, 8)]
    mean, std = distance_prior_moments(ratio * error, error, length)
    expected = np.array(
        [over_distance(n * e, e, length) for n, e in zip(ratio, error, strict=True)]
    ).T
    np.testing.assert_allclose((mean - expected[0]) / expected[1], 0, atol=1e-3)
    np.testing.assert_allclose(std, expected[1], rtol=1e-3)


def test_it_is_calibrated_on_stars_drawn_from_the_prior():
    rng = np.random.default_rng(1)
    truth = 1 / rng.gamma(3, 1.35, 50_000)
    mean, std = distance_prior_moments(rng.normal(truth, 0.3), 0.3)
    assert np.mean(mean - truth) == pytest.approx(0, abs=0.002)
    assert np.mean((mean - truth) ** 2) == pytest.approx(np.mean(std**2), rel=0.04)


def test_unusable_stars_get_nan():
    mean, std = distance_prior_moments([np.nan, 1, 1, 1], [1, 0, np.inf, 1])
    assert np.isnan(mean).tolist() == np.isnan(std).tolist() == [True] * 3 + [False]
