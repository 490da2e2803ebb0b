"""Goodness of fit and profiles, on stars with known truth."""

import numpy as np
import pytest

from firstrung.simulate.giants import TRUTH, simulate_giants
from firstrung.tip.field.absolute_magnitudes import STEP, absolute_magnitudes
from firstrung.tip.field.fit import fit_giants
from firstrung.tip.field.giants import load_giants
from firstrung.tip.field.goodness import goodness_of_fit
from firstrung.tip.field.profiles import profile_likelihood

SLOPES = {"alpha": 0.3, "gamma": 0.3}
SHAPE = SLOPES | {"beta": 0.8}


@pytest.fixture(scope="module")
def giants():
    return load_giants(simulate_giants(600, mag_error=0.02, seed=11))


def test_goodness_flags_a_wrong_density_law_and_passes_the_right_one():
    truth = TRUTH | {"scale_height": 0.8, "outer_height": 6, "outer_ratio": 0.02}
    giants = load_giants(simulate_giants(1000, truth, density="two-component"))
    wrong, right = (
        goodness_of_fit(giants, fit_giants(giants, fixed=SHAPE, density=law), mocks=60)
        for law in ("exponential", "two-component")
    )
    assert wrong.rejected
    assert not right.rejected


@pytest.mark.slow
def test_goodness_p_values_are_uniform_for_a_true_model():
    def p_value(seed):
        giants = load_giants(simulate_giants(400, seed=1000 + seed))
        fit = fit_giants(giants, fixed=SLOPES, intervals=[])
        return goodness_of_fit(giants, fit, mocks=60, seed=seed).p_values["all"]

    p_values = np.array([p_value(seed) for seed in range(80)])
    # Three binomial errors each.
    assert p_values.mean() == pytest.approx(0.5, abs=0.1)
    assert (p_values < 0.1).mean() < 0.2


def test_profiles_agree_with_fits_at_fixed_values(giants):
    free = fit_giants(giants, fixed=SLOPES)
    ends = profile_likelihood(giants, free, [free["tip"].lower, free["tip"].upper])
    assert ends["fall"].tolist() == pytest.approx([0.5, 0.5], abs=0.01)
    for point in profile_likelihood(
        giants, free, [-4.1, -3.9], [0.4, 1.0]
    ).itertuples():
        held = fit_giants(giants, fixed=SLOPES | {"tip": point.tip, "beta": point.beta})
        assert point.fall == pytest.approx(
            free.log_likelihood - held.log_likelihood, abs=0.01
        )


def test_summed_posteriors_match_the_true_absolute_magnitudes():
    table = simulate_giants(5000, seed=4)
    giants = load_giants(table)
    mags, counts = absolute_magnitudes(giants, fit_giants(giants, fixed=TRUTH))
    for limit in (-4.5, -4.0, -3.5, -3.0):
        true = (table["absolute_mag"] < limit).sum()
        assert counts[mags < limit].sum() * STEP == pytest.approx(
            true, abs=2 * true**0.5
        )
