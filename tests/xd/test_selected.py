"""Samples that a selection has thinned."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit
from xd_oracle import (
    add_noise,
    assert_same,
    in_order_of,
    pygmmis_fit,
    random_covariances,
    scores_beyond_plane,
    unmoved,
)

from firstrung import XD, FitError, Mixture

ONE = Mixture([1], [[1, 2]], [[[1, 0.5], [0.5, 2]]])
THREE = Mixture(
    [0.5, 0.3, 0.2],
    [[0, 0], [5, 1], [2, 6]],
    [[[1, 0.3], [0.3, 1]], [[0.5, -0.3], [-0.3, 1.5]], [[1.5, 0], [0, 0.4]]],
)
NORMAL = np.array([1.0, 0.0])


def right_half(points):
    return points[:, 0] > 1


def holed_and_fading(points):
    return (np.hypot(*(points - [5, 0.5]).T) > 0.7) * expit(1.5 * points[:, 0])


def observe(truth, count, selection, seed=0):
    """The noise varies a hundredfold, and at its greatest exceeds the true spread."""
    generator = np.random.default_rng(seed)
    noise = random_covariances(generator, count, 2)
    noise *= 10 ** generator.uniform(-2, 0, (count, 1, 1))
    values = add_noise(generator, truth.sample(count, generator), noise)
    kept = generator.random(count) < selection(values)
    return values[kept], noise[kept]


def test_a_sample_cut_at_its_mean_gives_back_that_mean():
    values, noise = observe(ONE, 100_000, right_half)
    assert_same(XD().fit(values, noise, selection=right_half).mixture_, ONE, 0.06)
    assert XD().fit(values, noise).mixture_.means[0, 0] > 1.7


def test_noise_may_grow_towards_the_cut():
    def noise_at(points):
        return np.minimum(0.36 * np.exp(2 - 2 * points[:, :1]), 4) * [1, 2]

    generator = np.random.default_rng(0)
    true = ONE.sample(100_000, generator)
    values = generator.normal(true, np.sqrt(noise := noise_at(true)))
    data = values[right_half(values)], noise[right_half(values)]
    told = XD().fit(*data, selection=right_half, noise_at=noise_at)
    assert_same(told.mixture_, ONE, 0.06)
    assert told.report_.converged


def test_reaches_the_exact_maximum_though_most_quiet_points_are_lost():
    def tail(points):
        return points[:, 0] > 2

    def mixture(numbers):
        root = np.array([[numbers[2], 0], numbers[3:]])
        return Mixture([1], [numbers[:2]], [root @ root.T])

    def loss(mixture):
        return -scores_beyond_plane(mixture, values, noise, NORMAL, 2).sum()

    values, noise = observe(ONE, 10_000, tail)
    best = minimize(
        lambda numbers: loss(mixture(numbers)), [1, 2, 1, 0.5, 1.3], tol=0.01
    )
    fit = XD().fit(values, noise, selection=tail)
    assert fit.report_.converged
    assert loss(fit.mixture_) < best.fun + 0.2
    assert fit.bic(values, noise) == pytest.approx(
        2 * best.fun + 5 * np.log(len(values)), abs=6
    )


def test_a_tail_is_unbiased_though_each_axis_has_noise_of_its_own():
    """The chance to be kept then varies several times over within a class of noise."""
    generator, truth = np.random.default_rng(0), Mixture([1], [[0, 0]], [np.eye(2)])
    variances = 10 ** generator.uniform(-1.5, 0.7, (500_000, 2))
    values = generator.normal(0, np.sqrt(1 + variances))
    kept = values[:, 0] > 2.5
    data = values[kept], variances[kept, :, None] * np.eye(2)
    fit = XD().fit(*data, selection=lambda points: points[:, 0] > 2.5)
    exact, true = (
        scores_beyond_plane(mixture, *data, NORMAL, 2.5)
        for mixture in (fit.mixture_, truth)
    )
    assert exact.sum() > true.sum() - 1
    assert (fit.score_samples(*data) - exact).std() < 0.08


def test_scores_are_normalised_for_each_points_own_noise():
    values, noise = observe(THREE, 3000, right_half)
    fit = unmoved(THREE, values, noise, selection=right_half)
    expected = scores_beyond_plane(THREE, values, noise, NORMAL, 1)
    errors = fit.score_samples(values, noise) - expected
    assert abs(errors.mean()) < 1e-3 and errors.std() < 0.015
    assert fit.report_.log_likelihood == pytest.approx(expected.mean(), abs=0.01)
    assert fit.score_samples([[0.0, 0.0]]) == -np.inf


def test_sees_through_a_hole_and_a_soft_edge_on_any_number_of_threads(monkeypatch):
    values, noise = observe(THREE, 30_000, holed_and_fading)

    def fit(threads):
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(threads))
        return XD(3).fit(values, noise, selection=holed_and_fading).mixture_

    found = fit(1)
    assert_same(in_order_of(found, THREE), THREE, 0.1)
    assert_array_equal(found.covariances, fit(3).covariances)


def test_a_far_outlier_gets_a_component_or_a_clear_error():
    values = observe(ONE, 3000, right_half)[0]
    values[0] = 1e3
    fit = XD(2).fit(values, selection=right_half)
    assert fit.mixture_.weights[fit.predict(values[:1])] < 0.01
    with pytest.raises(FitError, match="try more components"):
        XD(1).fit(values, selection=right_half)


def test_combines_with_a_background_weights_and_missing_values():
    generator = np.random.default_rng(0)
    values = np.vstack(
        [ONE.sample(40_000, generator), generator.uniform(-6, 10, (20_000, 2))]
    )
    values[::3, 1] = np.nan
    values = values[values[:, 0] > 0]
    doubled = values[:, 0] > 1.5  # Half of these are dropped, and the rest count twice.
    weights = np.where(doubled, 2 * generator.integers(2, size=len(values)), 1)
    fit = XD(background=[[-6, -6], [10, 10]])
    fit.fit(values, None, weights, selection=lambda points: points[:, 0] > 0)
    assert_same(fit.mixture_, ONE, 0.07)
    assert fit.background_share_ == pytest.approx(1 / 3, abs=0.015)


@pytest.mark.parametrize(
    "settings",
    [
        {"fixed": {"weights": [0], "means": [1], "covariances": [2]}},
        {"regulariser": 30.0},
        {"floor": 1.0},
    ],
)
def test_a_selection_that_keeps_all_leaves_each_restraint_as_it_is(settings):
    def half(points):
        return np.full(len(points), 0.5)

    data = observe(THREE, 3000, half)
    plain, selected = (
        XD(tolerance=1e-7, **settings).fit(*data, selection=selection, start=THREE)
        for selection in (None, half)
    )
    assert_same(selected.mixture_, plain.mixture_, 0.02)
    assert_allclose(selected.score_samples(*data).mean(), plain.score(*data), atol=2e-3)


@pytest.mark.slow
def test_agrees_with_pygmmis_where_all_points_have_one_noise():
    def sharp(points):  # It corrects twice for a chance between 0 and 1.
        return holed_and_fading(points) > 0.25

    generator, noise = np.random.default_rng(0), 0.2 * np.eye(2)
    values = generator.normal(THREE.sample(3000, generator), np.sqrt(0.2))
    values = values[sharp(values)]
    options = {"sel_callback": sharp, "covar_callback": lambda _: noise}
    options |= {"tol": 0, "maxiter": 60, "rng": np.random.RandomState(0)}
    expected = pygmmis_fit(THREE, values, covar=noise, **options)
    fit = XD(3).fit(values, np.full(values.shape, 0.2), selection=sharp)
    assert_same(in_order_of(fit.mixture_, THREE), expected, 0.06)
