from dataclasses import replace

import numpy as np
import pygmmis
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from xd_oracle import assert_same, em_step, in_order_of, pygmmis_step, random_problem

from firstrung.errors import FitError, InputError
from firstrung.xd import schedule as em_fit
from firstrung.xd.estimator import XD
from firstrung.xd.fit import held_parts
from firstrung.xd.inference import score_samples
from firstrung.xd.mixture import Mixture
from firstrung.xd.starts import merge_to, split_all
from firstrung.xd.steps import Components


def one_step(mixture, *data, precision="double", **settings):
    return XD(max_passes=1, precision=precision, **settings).fit(*data, start=mixture)


def test_one_step_equals_astroml():
    from astroML.density_estimation import XDGMM

    mixture, values, noise = random_problem(0, 2, components=8)
    peer = XDGMM(8)
    peer.alpha, peer.mu, peer.V = vars(mixture).values()
    likelihood = peer.logL(values, noise) / len(values)
    peer._EMstep(values, noise)
    fit = one_step(mixture, values, noise)
    assert_same(fit.mixture_, Mixture(peer.alpha, peer.mu, peer.V), 1e-9)
    assert fit.report_.log_likelihood == pytest.approx(likelihood, abs=1e-9)


@pytest.mark.parametrize(
    "dimension", [1, 2, 3, 5, pytest.param(10, marks=pytest.mark.slow)]
)
def test_step_and_scores_with_weights_and_missing_values(dimension):
    mixture, values, noise = random_problem(dimension, dimension)
    generator = np.random.default_rng(0)
    weights = generator.uniform(0, 3, len(values))
    values[generator.random(values.shape) < 0.15] = np.nan
    scores, expected = em_step(mixture, values, noise, weights)
    assert_allclose(score_samples(mixture, values, noise), scores, atol=1e-9)
    for precision, tolerance in {"double": 1e-9, "single": 2e-5}.items():
        fit = one_step(mixture, values, noise, weights, precision=precision)
        assert_same(fit.mixture_, expected, tolerance)
        mean = np.average(scores, weights=weights)
        assert fit.report_.log_likelihood == pytest.approx(mean, abs=tolerance)


def test_single_precision_stays_with_double_over_a_whole_fit():
    mixture, values, noise = random_problem(1, 2, points=5000, components=6)
    single, double = (
        XD(max_passes=50, tolerance=1e-12, precision=precision, regulariser=1e-9)
        .fit(values, noise, start=mixture)
        .mixture_
        for precision in ("single", "double")
    )
    assert_same(single, double, 1e-4)


def test_diagonal_noise_equals_its_matrices():
    mixture, values, noise = random_problem(2, 3)
    variances = np.diagonal(noise, axis1=1, axis2=2)
    matrices = variances[:, :, None] * np.eye(3)
    assert_array_equal(
        *(score_samples(mixture, values, c) for c in (variances, matrices))
    )


def test_halving_a_component_changes_nothing():
    mixture, values, noise = random_problem(3, 2)
    order = [0, 0, 1, 2]
    weights = mixture.weights[order] * [0.5, 0.5, 1, 1]
    halved = Mixture(weights, mixture.means[order], mixture.covariances[order])
    assert_allclose(
        *(score_samples(m, values, noise) for m in (mixture, halved)), atol=1e-12
    )
    assert_allclose(
        score_samples(mixture, values), halved.log_density(values), atol=1e-9
    )


def test_the_layout_of_the_arrays_does_not_matter():
    mixture, values, noise = random_problem(3, 2)
    turned = Mixture(*map(np.asfortranarray, vars(mixture).values()))
    found = score_samples(turned, np.asfortranarray(values), np.asfortranarray(noise))
    assert_array_equal(found, score_samples(mixture, values, noise))


def test_a_needle_is_fitted_in_double_precision():
    needle = Mixture([1], [[0, 0]], [[[1, 0.999995], [0.999995, 1]]])
    values = needle.sample(3000)
    found = XD(1).fit(values).mixture_.covariances[0]
    assert_allclose(
        np.linalg.eigvalsh(found),
        np.linalg.eigvalsh(np.cov(values.T, ddof=0)),
        rtol=1e-6,
    )


def test_far_points_keep_their_exact_likelihood():
    mixture, values, noise = random_problem(4, 2, points=20)
    values[:4] *= np.array([[3], [30], [1e3], [1e6]])
    assert_allclose(
        score_samples(mixture, values, noise), em_step(mixture, values, noise)[0]
    )


def test_regulariser_is_bovys():
    mixture, values, noise = random_problem(5, 2)
    w = values.var(axis=0)
    plain = one_step(mixture, values, noise).mixture_
    members = plain.weights[:, None, None] * len(values)
    expected = (plain.covariances * members + np.diag(w)) / (members + 1)
    assert_allclose(
        one_step(mixture, values, noise, regulariser=w).mixture_.covariances, expected
    )


def test_recovers_a_width_that_noise_hides_from_a_sorted_table():
    generator = np.random.default_rng(0)
    truth = Mixture([0.7, 0.3], [[0.0], [6.0]], [[[0.25]], [[1.0]]])
    noise = generator.uniform(0.2, 2, (60_000, 1))
    values = generator.normal(truth.sample(len(noise), generator), np.sqrt(noise))
    order = values[:, 0].argsort()
    found = XD(2).fit(values[order], noise[order]).mixture_
    order = found.means[:, 0].argsort()
    assert_same(Mixture(*(array[order] for array in vars(found).values())), truth, 0.08)


def test_minibatches_reach_plain_em_in_a_third_of_the_passes():
    _, values, noise = random_problem(6, 2, points=250_000, components=30)
    fast, plain = (
        XD(32, stepwise=stepwise).fit(values[50_000:], noise[50_000:])
        for stepwise in (True, False)
    )
    held_out = values[:50_000], noise[:50_000]
    assert fast.score(*held_out) > plain.score(*held_out) - 1e-4
    assert fast.report_.passes < plain.report_.passes / 3


def test_split_and_merge_escapes_poor_maxima():
    centres = np.stack(np.meshgrid(*[np.arange(4.0)] * 2), axis=-1).reshape(-1, 2)
    truth = Mixture(np.ones(16), centres, np.tile(0.01 * np.eye(2), (16, 1, 1)))
    values = truth.sample(3000)

    def successes(rounds):
        fits = (
            XD(16, seed=seed, split_and_merge=rounds).fit(values) for seed in range(8)
        )
        return sum(fit.score(values) > truth.log_density(values).mean() for fit in fits)

    assert successes(0) <= 4
    assert successes(2) >= 7


def test_splitting_and_merging_keep_the_moments():
    mixture = random_problem(7, 3, components=5)[0]

    def second_moment(parts):
        outer = parts.means[:, :, None] * parts.means[:, None, :]
        return np.einsum("k,kij->ij", parts.weights, parts.covariances + outer)

    halves = split_all(Components(*vars(mixture).values()), np.random.default_rng(0))
    merged = merge_to(halves, 2, np.zeros(3))
    assert (len(halves.weights), len(merged.weights)) == (10, 2)
    assert_allclose(second_moment(merged), second_moment(mixture))


def test_result_depends_on_the_seed_and_not_on_the_threads(monkeypatch):
    _, values, noise = random_problem(8, 2, points=20_000)

    def fit(threads, seed=0):
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(threads))
        return XD(6, seed=seed).fit(values, noise).mixture_.covariances

    assert_array_equal(fit(1), fit(2))
    assert_array_equal(fit(1), fit(5))
    assert not np.array_equal(fit(1), fit(1, seed=1))


@pytest.mark.parametrize("seed", range(12))
def test_awkward_data_leave_the_fit_finite(seed):
    generator = np.random.default_rng(seed)
    _, values, noise = random_problem(seed, 2, points=int(generator.integers(40, 600)))
    noise *= 10.0 ** generator.uniform(-6, 6, (len(noise), 1, 1))
    if seed % 2:
        values[:3] *= 10.0 ** generator.uniform(2, 7, (3, 1))
    if seed % 3 == 0:
        values[10:], noise[10:] = (
            values[generator.integers(10, 13, len(values) - 10)],
            0,
        )
    if seed % 4 == 0:
        values[:, 0] = 1.5
    fit = XD(20, seed=seed, max_passes=200).fit(values, noise)
    assert np.isfinite(fit.score_samples(values, noise)).all()
    assert (np.linalg.eigvalsh(fit.mixture_.covariances) > 0).all()


def test_rounded_values_respect_the_floor():
    values = np.random.default_rng(0).normal(size=(2000, 2)).round()
    covariances = XD(30, floor=0.05).fit(values).mixture_.covariances
    assert np.linalg.eigvalsh(covariances).min() == pytest.approx(0.05**2)


def test_likelihood_never_falls_and_the_stop_is_recorded():
    _, values, noise = random_problem(9, 2)
    estimator = XD(5, stepwise=False, precision="double")
    report = estimator.fit(values, noise).report_
    assert np.diff(report.history).min() > 0
    assert report.converged and report.stop_reason == em_fit.CONVERGED
    assert not replace(estimator, max_passes=3).fit(values, noise).report_.converged
    endless = XD(1, tolerance=0, precision="double").fit(values, noise).report_
    assert endless.stop_reason == em_fit.ROUNDING


def test_a_large_fall_is_an_error(monkeypatch):
    def spoil(components, *_):
        return components._replace(covariances=3 * components.covariances)

    monkeypatch.setattr(em_fit, "maximise", spoil)
    with pytest.raises(FitError, match="fell by"):
        XD(1, stepwise=False).fit(*random_problem(0, 2)[1:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"values": np.ones(5)}, "shape"),
        ({"values": np.ones((5, 11))}, "D from 1 to 10"),
        ({"values": np.ones((2, 2)), "noise": None}, "2 points allow"),
        ({"values": np.array([[0, 1]] * 4 + [[np.inf, 0]])}, "row 4"),
        ({"noise": np.ones((5, 3))}, "noise must be"),
        ({"noise": -np.ones((5, 2))}, "row 0"),
        ({"noise": np.full((5, 2), np.nan)}, "row 0"),
        ({"noise": np.tile([[1, 2], [2, 1]], (5, 1, 1))}, "row 0"),
        ({"noise": np.tile([[1, 0.9], [0, 1]], (5, 1, 1))}, "symmetric"),
        ({"start": ([1], [[0, 0]], [np.eye(2)])}, "must be a Mixture"),
        ({"weights": [1, 1, -1, 1, 1]}, "row 2"),
        ({"weights": np.zeros(5)}, "not all zero"),
        ({"values": np.full((5, 2), [1, np.nan])}, "only 1 of 2 dimensions"),
        ({"projection": np.ones((5, 3, 3))}, "projection must have the shape"),
        ({"projection": np.full((2, 2), np.nan)}, "row 0: the projection"),
        ({"projection": np.eye(3)[:2]}, "only 2 of 3 dimensions"),
        ({"selection": np.ones(5)}, "must be a function"),
        ({"noise_at": np.abs}, "must be a function"),
        (
            {"selection": lambda x: x[:, 0] < 9, "noise_at": np.sum},
            "noise_at: noise must",
        ),
        ({"selection": lambda x: x > 0}, "one number for each"),
        ({"selection": lambda x: x[:, 0]}, "from 0 to 1"),
        ({"selection": lambda x: x[:, 0] < 5}, "row 3: the selection is 0"),
        ({"selection": lambda x: x[:, 0] < 9, "projection": np.eye(2)}, "combined"),
    ],
)
def test_bad_input_is_named(change, message):
    data = {"values": np.arange(10.0).reshape(5, 2), "noise": np.ones((5, 2))}
    with pytest.raises(InputError, match=message):
        XD(3).fit(**data | change)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 1.5}, "components, not 1.5"),
        ({"floor": [1, 2, 3]}, "floor must be"),
        ({"regulariser": -1}, "regulariser must be"),
        ({"regulariser": [1, 2, 3]}, "regulariser must be"),
        ({"fixed": "means"}, "from start"),
        ({"background": [[0, 0], [1, 0]]}, "lower and the upper corner"),
        ({"background_share": 0.1}, "needs a background"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        XD(**settings).fit(np.arange(10.0).reshape(5, 2))


@pytest.mark.parametrize(
    ("fixed", "parameters"),
    [([0], 11), ("means", 11), ({"weights": [1], "covariances": [0, 2]}, 10)],
)
def test_what_is_fixed_stays_and_the_rest_is_the_most_likely(fixed, parameters):
    start, values, noise = random_problem(1, 2)
    fit = XD(fixed=fixed, tolerance=1e-11, precision="double")
    found = fit.fit(values, noise, start=start).mixture_
    held = held_parts(fixed, 3)
    for flags, new, old in zip(
        held, vars(found).values(), vars(start).values(), strict=True
    ):
        assert_array_equal(new[flags], old[flags])
        assert (new[~flags] != old[~flags]).all()
    free = em_step(found, values, noise)[1]
    assert_allclose(free.means[~held.means], found.means[~held.means], rtol=1e-4)
    shifts = free.means - found.means
    about_old = free.covariances + shifts[:, :, None] * shifts[:, None]
    moving = ~held.covariances
    assert_allclose(about_old[moving], found.covariances[moving], rtol=1e-3)
    assert np.ptp((free.weights / found.weights)[~held.weights]) < 1e-4
    deviance = -2 * em_step(found, values, noise)[0].sum()
    assert fit.aic(values, noise) == pytest.approx(deviance + 2 * parameters)
    assert fit.bic(values, noise) == pytest.approx(deviance + np.log(300) * parameters)


@pytest.mark.parametrize(
    "fixed",
    ["mean", [3], {"means": [0.5]}, True, {"means": [1, 0, 0]}, {"means": None}],
)
def test_only_what_exists_can_be_fixed(fixed):
    with pytest.raises(InputError, match="components from 0 to 2"):
        held_parts(fixed, 3)


@pytest.mark.parametrize("regulariser", [None, 1e-3])
def test_reaches_the_maximum_though_noise_swamps_the_signal(regulariser):
    """With one noise for all, it is the sample's covariance less that noise."""
    generator = np.random.default_rng(5)
    true = generator.multivariate_normal([3, -1], [[1, 0.5], [0.5, 1]], 100_000)
    values = generator.normal(true, np.sqrt(20))
    fit = XD(regulariser=regulariser).fit(values, np.full(values.shape, 20))
    expected = np.cov(values.T) - 20 * np.eye(2)
    assert_allclose(fit.mixture_.covariances[0], expected, atol=0.02)
    assert fit.report_.converged


def test_reaches_the_maximum_of_swamped_clusters_on_a_background():
    generator = np.random.default_rng(0)
    start = Mixture([1, 1], [[-12, 0], [12, 0]], [9 * np.eye(2)] * 2)
    true = np.repeat(start.means, [30_000, 20_000], axis=0)
    strewn = generator.uniform(-30, 30, (10_000, 2))
    values = np.vstack([generator.normal(true, np.sqrt(11)), strewn])
    data = values, np.full(values.shape, 10)
    settings = {"fixed": {"means": [0]}, "background": [[-30, -30], [30, 30]]}
    fit = XD(**settings).fit(*data, start=start)
    patient = XD(**settings, tolerance=1e-8).fit(*data, start=start)
    assert fit.aic(*data) < patient.aic(*data) + 0.5
    assert fit.report_.passes < patient.report_.passes / 2


def test_reaches_the_maximum_though_an_axis_is_seldom_measured():
    """Its slope on the other axis is then that of the complete rows."""
    generator = np.random.default_rng(5)
    values = generator.multivariate_normal([3, -1], [[1, 0.7], [0.7, 1]], 100_000)
    values[300:, 1] = np.nan
    found = XD().fit(values).mixture_.covariances[0]
    slope = np.polyfit(*values[:300].T, 1)[0]
    assert found[0, 1] / found[0, 0] == pytest.approx(slope, abs=0.01)


def test_a_step_with_a_background():
    mixture, values, noise = random_problem(2, 2)
    box = np.quantile(values, [0.05, 0.9], axis=0)
    values[::7, 0] = values[3::7, 1] = np.nan
    sides = np.where(np.isnan(values), 1, (box[0] <= values) & (values <= box[1]))
    density = np.where(np.isnan(values), 1, sides / (box[1] - box[0])).prod(axis=1)
    scores, expected = em_step(mixture, values, noise, uniform=density * 0.3 / 0.7)
    for precision, tolerance in {"double": 1e-9, "single": 2e-5}.items():
        settings = {"background": box, "background_share": 0.3, "precision": precision}
        fit = one_step(mixture, values, noise, **settings)
        assert_same(fit.mixture_, expected, tolerance)
        mean = scores.mean() + np.log(0.7)
        assert fit.report_.log_likelihood == pytest.approx(mean, abs=tolerance)


def test_finds_two_clusters_in_a_background_that_outnumbers_them():
    generator = np.random.default_rng(0)
    truth = Mixture([0.6, 0.4], [[2, 3], [7, 6]], [0.2 * np.eye(2), 0.3 * np.eye(2)])
    true = np.vstack(
        [truth.sample(6000, generator), generator.uniform(-5, 15, (56_000, 2))]
    )
    noise = generator.uniform(0.02, 0.3, true.shape)
    values = generator.normal(true, np.sqrt(noise))
    inside = (np.abs(values - 5) < 5).all(axis=1)
    fit = XD(2, background=[[0, 0], [10, 10]]).fit(values[inside], noise[inside])
    assert fit.background_share_ == pytest.approx(0.7, abs=0.015)
    assert_same(in_order_of(fit.mixture_, truth), truth, 0.15)
    assert fit.n_parameters_ == 12
    shares = fit.predict_proba(values[inside], noise[inside])
    assert_allclose(shares.sum(axis=1), 1)
    assert shares[:, -1].mean() == pytest.approx(fit.background_share_, abs=2e-3)


def test_a_step_with_a_background_equals_pygmmis():
    mixture, values, _ = random_problem(0, 2)
    box = np.array([values.min(axis=0), values.max(axis=0)])
    uniform = pygmmis.Background(tuple(box), amp=0.2)
    expected = pygmmis_step(mixture, values, background=uniform)
    fit = one_step(mixture, values, background=box)
    assert_same(fit.mixture_, expected, 1e-9)
    assert fit.background_share_ == pytest.approx(uniform.amp)
