"""The calibration, on a simulated sky and on the real giants."""

import numpy as np
import pytest
from scipy.stats import multivariate_t

import firstrung
from firstrung.archives.datasets import LI2023_GIANTS
from firstrung.tip.calibration.posterior import joint_prior
from firstrung.tip.calibration.result import Calibration, hubble_constant
from firstrung.tip.field.fit import surface_of

GALAXIES_SHAPE = {"alpha": 0.3, "beta": 0.7, "gamma": 0.3}


@pytest.fixture(scope="module")
def giants():
    table = firstrung.simulate_populations(1000, parallax_error=0.01, seed=4)
    return firstrung.load_giants(table, model="populations")


@pytest.fixture(scope="module")
def ours(giants):
    return firstrung.calibrate(giants)


def test_the_tip_and_its_budget(ours):
    lower, upper = ours.interval
    assert lower < ours.tip < upper
    assert abs(ours.tip + 4) < 2.5 * ours.total < 0.25
    assert ours.total == pytest.approx((upper - lower) / 2)
    assert 0.3 * ours.total < ours.statistical < ours.total
    lines = {line.name: line for line in ours.lines}
    assert lines["zero_point"].shifts == pytest.approx([0.01, -0.01])
    assert lines["parallax_offset"].shifts[1] < -0.01
    assert 1.45 < ours.colour < 1.7
    assert all(abs(shift) < 2 * ours.total for shift in ours.variants.values())


@pytest.mark.slow
def test_the_budget_foretells_what_another_prior_gives(giants, ours):
    lines = {line.name: line for line in ours.lines}
    moved = firstrung.calibrate(giants, parallax_offset=0.005, subsamples=False)
    shift = lines["parallax_offset"].shifts[1]
    assert moved.tip - ours.tip == pytest.approx(shift, abs=0.004)


def test_the_prior_on_beta_keeps_the_ratio_of_the_counts():
    prior, contrast = joint_prior(firstrung.Priors()), np.zeros(7)
    contrast[:3] = 0.5, 1, 0.5
    assert prior.mean[:3] == pytest.approx([0.3, 0.64, 0.3])
    assert contrast @ prior.covariance @ contrast == pytest.approx(0.15**2)


def test_a_calibration_opens_as_it_was_saved(ours, tmp_path):
    ours.save(tmp_path / "a.json")
    assert Calibration.load(tmp_path / "a.json").to_dict() == ours.to_dict()
    assert ours.to_dict()["format_version"] == 2


def test_hubble_constant_follows_the_tip():
    assert hubble_constant(-4.043) == 69.8
    assert hubble_constant(-3.943) == pytest.approx(69.8 * 10**0.02)


@pytest.mark.slow
def test_a_sky_without_a_tip_gives_no_calibration():
    table = firstrung.simulate_populations(600, {"tip": -7.0}, seed=1)
    priors = firstrung.Priors(beta={"mean": 0.0, "error": 0.01})
    with pytest.raises(firstrung.FitError):
        firstrung.calibrate(table, priors, subsamples=False)


@pytest.fixture(scope="module")
def real(data):
    return firstrung.load_giants(data / LI2023_GIANTS, (8, 11.7), model="populations")


@pytest.mark.slow
def test_the_real_giants_accept_the_galaxies_shape_and_need_no_offset(real):
    held, free = (
        firstrung.fit_giants(real, fixed=fixed, intervals=[])
        for fixed in (GALAXIES_SHAPE, {})
    )
    assert free.log_likelihood - held.log_likelihood < 6
    offset = firstrung.fit_giants(real, fit_offset=True, intervals=[])
    assert abs(offset["parallax_offset"].value) < 0.015


@pytest.mark.slow
def test_laplace_agrees_with_a_sampler_on_the_real_giants(real):
    """Metropolis-Hastings, by turns a random walk and a leap to a fresh draw."""
    exact = firstrung.Priors(
        zero_point={"error": 1e-6}, extinction_scale={"error": 1e-6}
    )
    ours = firstrung.calibrate(real, exact, parallax_offset=0.012, subsamples=False)
    surface, rng = surface_of(real, ours.fit), np.random.default_rng(0)
    centre, covariance = surface.start, np.linalg.inv(surface.metric)
    point = surface.at(centre)
    for steps in (2500, 8000):
        leap, chain = multivariate_t(centre, covariance, df=12, seed=rng), []
        for step, drawn in enumerate(leap.rvs(steps)):
            trial, odds = drawn, leap.logpdf(point.position) - leap.logpdf(drawn)
            if step % 3 == 0:
                trial, odds = point.position + 0.4 * (drawn - centre), 0.0
            if (surface.low < trial).all() and (trial < surface.high).all():
                other = surface.at(trial)
                if np.log(rng.random()) < other.height - point.height + odds:
                    point = other
            chain.append(point.position)
        centre = np.mean(chain, axis=0)
        covariance = (covariance + np.cov(np.transpose(chain))) / 2
    tips = [surface.values(position)["tip"] for position in chain]
    lower, median, upper = np.quantile(tips, [0.1587, 0.5, 0.8413])
    print(f"sampler {median:.4f} ± {(upper - lower) / 2:.4f}")
    print(f"Laplace {ours.tip:.4f} ± {ours.total:.4f}")
    assert median == pytest.approx(ours.tip, abs=0.012)
    assert (upper - lower) / 2 == pytest.approx(ours.total, rel=0.15)
