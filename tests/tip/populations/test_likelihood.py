"""The populations' kernels against plain sums, and its mocks against its likelihood."""

from dataclasses import replace

import numpy as np
import pytest
from slow_populations import ln_likelihood

from firstrung.sample.parallax_cuts import ParallaxCuts
from firstrung.simulate.giants import simulate_populations
from firstrung.tip.field.giants import load_giants
from firstrung.tip.populations.likelihood import PopulationsLikelihood
from firstrung.tip.populations.limits import Limits
from firstrung.tip.populations.mocks import PopulationsMocks

# Errors of magnitude and parallax, and the limits.
CASES = {
    "precise": (0.012, 0.015, Limits((0.8, 1.9))),
    "noisy, cut in G": (0.15, 0.04, Limits((1.2, 3.5), max_g_mag=12.6)),
    "cut in parallax": (
        0.03,
        0.01,
        Limits((1.0, 2.2), None, ParallaxCuts(0.1, 0.5, 12)),
    ),
}


def sample_and_model(case, count=400):
    mag_error, parallax_error, limits = CASES[case]
    errors = {"mag_error": mag_error, "parallax_error": parallax_error}
    table = simulate_populations(count, **errors, reddest=4, seed=1)
    giants = load_giants(table, model="populations", colour_range=limits.colour_range)
    giants = replace(
        giants, stars=giants.stars[limits.keeps(giants.stars)], limits=limits
    )
    rng = np.random.default_rng(list(CASES).index(case))
    values = {}
    for name, p in PopulationsLikelihood(giants).parameters(offset=True).items():
        shift = rng.normal(0, p.scale / 3)
        values[name] = p.start * np.exp(shift) if p.logarithmic else p.start + shift
    return giants, values


@pytest.mark.parametrize("case", CASES)
def test_stars_agree_with_plain_sums(case):
    giants, values = sample_and_model(case)
    fast, stars = PopulationsLikelihood(giants).per_star(values), giants.stars
    for row in (
        stars.parallax.argmin(),
        stars.mag_error.argmax(),
        stars.colour.argmax(),
    ):
        slow = ln_likelihood(stars.iloc[row], values, giants.selection, giants.limits)
        assert fast[row] == pytest.approx(slow, abs=2e-3)


@pytest.mark.parametrize("case", CASES)
def test_gradients_agree_with_differences(case):
    """A slope of 0.05 a rough error moves the maximum by a twentieth of that error."""
    giants, values = sample_and_model(case)
    likelihood = PopulationsLikelihood(giants)
    gradient = likelihood(values)[1]
    for name, p in likelihood.parameters(offset=True).items():
        unit = p.scale * (values[name] if p.logarithmic else 1)
        up, down = (
            likelihood(values | {name: values[name] + s * unit})[0]
            for s in (1e-4, -1e-4)
        )
        assert gradient[name] * unit == pytest.approx((up - down) / 2e-4, abs=0.05), (
            name
        )


@pytest.mark.parametrize("case", CASES)
def test_mocks_of_a_model_pull_it_nowhere(case):
    """The drawing integrates nothing, so a zero mean score tests both."""
    giants, values = sample_and_model(case, 3000)
    rng, scores = np.random.default_rng(0), []
    for _ in range(16):
        mock = replace(giants, stars=PopulationsMocks(giants, values).draw(rng))
        assert giants.limits.keeps(mock.stars).all()
        scores.append(list(PopulationsLikelihood(mock)(values)[1].values()))
    assert np.abs(np.mean(scores, axis=0) / np.std(scores, axis=0) * 4).max() < 4.5


@pytest.mark.parametrize("tip", [-4.2, -3.8])
def test_the_likelihood_does_not_jump_where_a_search_starts(tip):
    giants, values = sample_and_model("precise")
    likelihood = PopulationsLikelihood(giants)
    up, down = (likelihood(values | {"tip": tip + step})[0] for step in (1e-9, -1e-9))
    assert up == pytest.approx(down, abs=1e-5)


def test_threads_change_nothing(monkeypatch):
    giants, values = sample_and_model("noisy, cut in G")
    results = []
    for count in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", count)
        results.append(PopulationsLikelihood(giants)(values))
    assert results[0] == results[1]
