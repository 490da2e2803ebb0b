import numpy as np
import pytest
from firstrung.tip.calibration.budget import BUDGET_COLUMNS, error_budget
from firstrung.tip.calibration.models import (
    SHAPE,
    best_density,
    compare_densities,
    shape_prior,
)

from firstrung.errors import FitError
from firstrung.fitting.parameters import GaussianPrior
from firstrung.fitting.result import Estimate
from firstrung.simulate.giants import simulate_giants
from firstrung.tip.calibration.result import Calibration, hubble_constant
from firstrung.tip.field.fit import fit_giants
from firstrung.tip.field.giants import load_giants
from firstrung.tip.result import Fit

LAWS = ["exponential", "two-component"]
RECOVERY = {
    "correction": 0.01,
    "bias_error": 0.002,
    "widening": 1.2,
    "shift_by_both": -0.003,
}


def prior_at(*mean):
    return GaussianPrior(SHAPE, mean, np.diag([0.05, 0.1, 0.1]) ** 2)


@pytest.fixture(scope="module")
def giants():
    table = simulate_giants(1500, mag_error=0.02, seed=8)
    rng = np.random.default_rng(0)
    table["colour"], table["extinction"] = rng.uniform(1.2, 1.9, 1500), 0.1
    table["ruwe"] = np.where(np.arange(1500) < 40, 2.0, 1.0)
    # The first 25 stars lie in M 3.
    table["ra"], table["dec"] = np.where(np.arange(1500) < 25, 205.55, 180.0), 28.38
    return load_giants(table, optional=BUDGET_COLUMNS)


@pytest.fixture(scope="module")
def laws(giants):
    return compare_densities(giants, LAWS, prior=prior_at(0.3, 0.8, 0.3))


@pytest.fixture(scope="module")
def calibration(giants, laws):
    return error_budget(giants, best_density(laws), laws, RECOVERY)


def galaxy(*shape):
    estimates = {n: Estimate(v, 0.01) for n, v in zip(SHAPE, shape, strict=True)}
    covariance = {a: {b: 1e-4 * (a == b) for b in SHAPE} for a in SHAPE}
    found = {"parameters": estimates | {"tip": Estimate(25)}, "covariance": covariance}
    return Fit(n_stars=1000, log_likelihood=0, converged=True, **found)


def test_the_prior_carries_beta_together_with_its_slopes():
    prior = shape_prior([galaxy(0.3, 0.7, 0.3), galaxy(0.3, 0.3, 1.1)])
    assert prior.mean == pytest.approx([0.3, 0.5, 0.7])
    expected = [[1e-4, 0, 0], [0, 0.0801, -0.16], [0, -0.16, 0.3201]]
    np.testing.assert_allclose(prior.covariance, 1.5 * np.array(expected), atol=1e-12)
    with pytest.raises(FitError, match="two galaxies"):
        shape_prior([galaxy(0.3, 0.7, 0.3)])


def test_the_true_law_is_chosen_and_a_true_prior_kept(laws):
    best = best_density(laws)
    assert best.density == "exponential"
    assert best.prior


def test_a_prior_that_the_stars_contradict_is_set_aside(giants):
    wrong = prior_at(1.0, 0.1, 2.0)
    fit = compare_densities(giants, LAWS[:1], prior=wrong)["exponential"]
    assert not fit.prior
    assert fit.prior_test.p_value < 1e-3
    forced = compare_densities(giants, LAWS[:1], prior=wrong, test_prior=False)
    assert forced["exponential"].prior


def test_for_a_sharp_maximum_the_central_tip_is_the_usual_one(giants, laws):
    usual = fit_giants(giants, prior=prior_at(0.3, 0.8, 0.3), intervals=["tip"])["tip"]
    expected = (usual.value, usual.error)
    assert laws["exponential"].central_tip == pytest.approx(
        expected, abs=0.1 * usual.error
    )


def test_budget_lines(giants, calibration):
    lines = {line.name: line for line in calibration.lines}
    assert calibration.tip == pytest.approx(calibration.fit.central_tip[0] - 0.01)
    assert abs(calibration.tip + 4) < 3 * calibration.statistical
    assert lines["photometric zero point"].shifts == pytest.approx(
        [-0.01, 0.01], abs=1e-4
    )
    assert lines["extinction"].error == pytest.approx(0.016, abs=1e-4)
    assert "25 stars" in lines["masks"].method
    assert "40 stars" in lines["RUWE"].method
    widened = np.hypot(calibration.statistical, lines["shape"].error)
    assert widened == pytest.approx(1.2 * calibration.fit.central_tip[1])
    errors = [calibration.statistical, *(line.error for line in lines.values())]
    assert calibration.total == pytest.approx(np.linalg.norm(errors))

    # Near the tip, 5 µas is 5 log10(1 + 0.005 / ϖ) mag; nearer stars weigh more.
    lower, upper = lines["parallax offset"].shifts
    typical = 5 * np.log10(1 + 0.005 / giants.stars["parallax"].median())
    assert 0.5 * typical < lower < 1.5 * typical
    assert upper == pytest.approx(-lower, rel=0.2)


def test_hubble_constant_follows_the_papers_example():
    assert hubble_constant(-4.043) == 69.8
    assert hubble_constant(-3.993) == pytest.approx(71.4, abs=0.05)


def test_stored_calibration_opens_whole(calibration, tmp_path):
    calibration.save(tmp_path / "a.json")
    again = Calibration.load(tmp_path / "a.json")
    assert (again.lines, again.model) == (calibration.lines, calibration.model)
    assert again.fit.parameters == calibration.fit.parameters
