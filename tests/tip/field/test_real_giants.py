"""The giants of Li et al. 2023, against an independent implementation's results."""

import pytest

from firstrung.tip.field.fit import fit_giants
from firstrung.tip.field.giants import load_giants
from firstrung.tip.field.goodness import goodness_of_fit


@pytest.fixture(scope="module")
def giants(data):
    return load_giants(next((data / "giants").glob("Gaia_DR3_*")), (8.0, 11.7))


@pytest.mark.parametrize(
    ("fixed", "tip", "error", "log_likelihood"),
    [
        ({"beta": 0.321}, -4.015, 0.060, 1666.60),
        ({"beta": 0.067}, -3.915, 0.093, 1666.49),
        ({"beta": 0.6}, -4.060, 0.050, 1666.71),
        ({"alpha": 0.3, "gamma": 0.3}, -3.922, None, 1642.78),
    ],
)
def test_tips(giants, fixed, tip, error, log_likelihood):
    fit = fit_giants(giants, fixed=fixed)
    assert (fit.n_stars, fit.converged) == (1613, True)
    assert fit["tip"].value == pytest.approx(tip, abs=0.005)
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=0.05)
    assert error is None or fit["tip"].error == pytest.approx(error, abs=0.005)


def test_the_single_exponential_is_rejected(giants):
    one, two = (
        fit_giants(giants, fixed={"beta": 0.321}, density=density, intervals=[])
        for density in ("exponential", "two-component")
    )
    assert two.log_likelihood - one.log_likelihood == pytest.approx(50, abs=2)
    assert goodness_of_fit(giants, one).rejected


def test_with_the_shape_free_the_interval_is_as_wide_as_the_flat_profile(giants):
    fit = fit_giants(giants)
    assert fit["tip"].lower < -4.12
    assert fit["tip"].upper > -3.80
    assert any("near an edge of the window" in note for note in fit.notes)


def test_five_microarcseconds_move_the_tip(giants):
    low, high = (
        fit_giants(giants, fixed={"beta": 0.321, "parallax_offset": offset})[
            "tip"
        ].value
        for offset in (-0.005, 0.005)
    )
    assert (low - high) / 2 == pytest.approx(0.078, abs=0.004)
