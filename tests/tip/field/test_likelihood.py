from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import slow_likelihood
from scipy.integrate import quad

from firstrung.branch.luminosity import luminosity_function, shape_of, smeared
from firstrung.errors import InputError
from firstrung.numerics.quadrature import unit_rule
from firstrung.sample.nominal import nominal_parallax
from firstrung.sample.selection import Selection
from firstrung.simulate.giants import SELECTION, TRUTH, simulate_giants
from firstrung.tip.field.likelihood import FieldLikelihood

REFERENCE = pd.read_csv(Path(__file__).with_name("reference_log_likelihood.csv"))
LAWS = {
    "exponential": {},
    "two-component": {"outer_height": 5.0, "outer_ratio": 0.04},
    "disc-halo": {"halo_slope": 3.0, "halo_ratio": 0.05},
}


def test_reference_values_singly():
    assert len(REFERENCE) == 48
    for row, star in REFERENCE.iterrows():
        value, _ = FieldLikelihood(REFERENCE[row : row + 1], SELECTION)(star)
        assert value == pytest.approx(star.log_likelihood, abs=1e-5)


def test_reference_values_within_a_large_sample():
    likelihood = FieldLikelihood(pd.concat([REFERENCE, simulate_giants()]), SELECTION)
    for row, star in REFERENCE.iterrows():
        values = likelihood.per_star(star)
        assert values[row] == pytest.approx(star.log_likelihood, abs=1e-5)
        assert likelihood(star)[0] == pytest.approx(values.sum(), abs=1e-7)


@pytest.mark.parametrize("density", LAWS)
@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_direct_quadrature_over_the_stated_limits(density, seed):
    rng = np.random.default_rng([seed, len(density)])
    uniform = rng.uniform
    bright = uniform(6, 11)
    selection = Selection(
        (bright, bright + uniform(1, 5)), (uniform(-6, -4.6), uniform(-3.4, -2))
    )
    model = LAWS[density] | {
        "tip": uniform(-4.5, -3.5),
        "alpha": uniform(0, 1.2),
        "beta": uniform(0, 2),
        "gamma": uniform(0, 4),
        "scale_height": uniform(0.7, 6),
        "parallax_offset": uniform(-0.01, 0.01),
    }
    mag = uniform(*selection.mag_range, 100)
    stars = pd.DataFrame(
        {
            "mag": mag,
            "mag_error": 10 ** uniform(-3, 0, 100),
            "parallax": nominal_parallax(mag, uniform(*selection.abs_range, 100)),
            "parallax_error": 10 ** uniform(-2.7, 0.3, 100),
            "sin_b": uniform(0.05, 1, 100),
        }
    )
    slow = slow_likelihood.log_likelihood(
        dict(stars.iloc[0]), model, selection.mag_range, selection.abs_range
    )
    fast = FieldLikelihood(stars, selection, density).per_star(model)[0]
    assert fast == pytest.approx(slow, abs=5e-5)


@pytest.mark.parametrize("density", LAWS)
@pytest.mark.parametrize("mag_error", [0.005, 0.08, 0.3])
def test_gradient_agrees_with_finite_differences(density, mag_error):
    stars = simulate_giants(300, mag_error=mag_error)
    likelihood = FieldLikelihood(stars, SELECTION, density)
    model = TRUTH | LAWS[density] | {"gamma": 1.1, "parallax_offset": 0.003}
    for name, slope in likelihood(model)[1].items():
        step = (
            1e-5 if name in ("parallax_offset", "outer_ratio", "halo_ratio") else 1e-4
        )
        up, down = (
            likelihood(model | {name: model[name] + s})[0] for s in (step, -step)
        )
        assert slope == pytest.approx((up - down) / (2 * step), rel=1e-4, abs=2e-3), (
            name
        )


def test_is_a_density_per_mag_per_mas():
    nodes, weights = unit_rule(60)
    mag, absolute = (x.ravel() for x in np.meshgrid(8.6 + 3.1 * nodes, 2 * nodes - 5))
    parallax = nominal_parallax(mag, absolute)
    area = np.outer(2 * weights, 3.1 * weights).ravel() * parallax * np.log(10) / 5
    errors = {"mag_error": 0.1, "parallax_error": 0.02, "sin_b": 0.7}
    stars = pd.DataFrame({"mag": mag, "parallax": parallax, **errors})
    density = np.exp(FieldLikelihood(stars, SELECTION).per_star(TRUTH))
    assert density @ area == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("name", TRUTH)
def test_no_kernel_is_given_nan(name):
    with pytest.raises(InputError, match="finite"):
        FieldLikelihood(REFERENCE, SELECTION)(TRUTH | {name: np.nan})


def test_does_not_depend_on_the_thread_count(monkeypatch):
    likelihood = FieldLikelihood(simulate_giants(3000), SELECTION)
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        results.append(likelihood(TRUTH))
    assert results[0] == results[1]


@pytest.mark.parametrize("mag", [-5.0, -4.1, -4.0, -3.95, -2.0])
def test_closed_form_convolution(mag):
    model = TRUTH | {"alpha": 0.7, "gamma": 1.9}

    def integrand(true):
        gaussian = np.exp(-0.5 * ((mag - true) / 0.2) ** 2) / (0.2 * np.sqrt(2 * np.pi))
        return luminosity_function(true, model) * gaussian

    direct = quad(integrand, -9, 1, points=[-4, mag], epsabs=0)[0]
    assert slow_likelihood.smeared(mag, 0.2, model) == pytest.approx(direct, rel=1e-7)
    fast = smeared(mag, 0.2, shape_of(model))[0]
    assert fast == pytest.approx(direct, rel=1e-7)
