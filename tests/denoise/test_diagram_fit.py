from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from xd_oracle import coverage, simple_stars

from firstrung.denoise import steps
from firstrung.denoise.prior.stored import prior_from_document, prior_to_document
from firstrung.denoise.steps import apply_prior
from firstrung.errors import FitError, InputError
from firstrung.simulate.tgas import draw_stars

fit_prior = partial(steps.fit_prior, paper=True)


@pytest.fixture(scope="module")
def sky():
    return draw_stars(30_000, seed=5, dust=False)


def median_error(stars, prior):
    return (
        (apply_prior(stars, prior)["parallax_mean"] - stars["true_parallax"])
        .abs()
        .median()
    )


def test_intervals_cover_the_truth(sky):
    results = apply_prior(sky, fit_prior(sky))
    assert_allclose(coverage(results, sky["true_parallax"]), [0.68, 0.95], atol=0.02)
    assert (results["flag"] != "").mean() < 0.005


def test_proper_motion_helps_and_may_be_missing(sky):
    stars = sky.assign(pmra=sky["pmra"].mask(sky.index % 10 == 0))
    plain = fit_prior(stars, components=32)
    moving = fit_prior(stars, components=32, proper_motion=True)
    assert median_error(stars, moving) < median_error(stars, plain)
    results = apply_prior(stars, moving)
    assert results["parallax_mean"].notna().all()
    assert_allclose(coverage(results, stars["true_parallax"]), [0.68, 0.95], atol=0.02)


def test_a_second_colour_that_knows_gravity_helps():
    stars = simple_stars(4000, parallax_error=(1, 4))
    luminosity = np.log10(stars["true_parallax"]) + stars["mag"] / 5
    second = stars.assign(colour_2=np.random.default_rng(0).normal(luminosity, 0.03))
    errors = [median_error(table, fit_prior(table)) for table in (stars, second)]
    assert errors[1] < 0.7 * errors[0]


def test_context_is_not_carried_beyond_the_magnitudes_fitted(sky):
    stars = sky[:2000]
    bright = stars["mag"] < stars["mag"].median()
    prior = fit_prior(stars[bright], context=True)
    results = apply_prior(stars, prior_from_document(prior_to_document(prior)))
    assert (results["flag"][~bright] == "outside_prior").all()
    assert (results["flag"][bright] == "").mean() > 0.98
    sure = ~bright & (stars["parallax"] > 6 * stars["parallax_error"])
    assert_allclose(results["parallax_mean"][sure], stars["parallax"][sure], rtol=1e-6)


def test_held_out_likelihood_chooses_about_the_true_number():
    assert len(fit_prior(simple_stars(8000), components="auto").mixture) == 4


def test_the_error_scale_is_recovered(sky):
    quoted = sky.assign(parallax_error=sky["parallax_error"] / 1.3)
    prior = fit_prior(quoted, error_scale="auto", components=1)
    assert prior.errors.scale == pytest.approx(1.3, abs=0.04)


def test_no_error_scale_is_given_where_all_stars_have_the_same_noise():
    stars = simple_stars(5000, parallax_error=(0.3, 0.3))
    y = stars["true_parallax"] * 10 ** (stars["mag"] / 5)
    stars = stars.assign(
        mag=10.0, parallax=np.random.default_rng(0).normal(y / 100, 0.3)
    )
    with pytest.raises(FitError, match="do not tell the scale"):
        fit_prior(stars, error_scale="auto")


def test_too_few_usable_rows_are_counted():
    stars = simple_stars(40)
    stars.loc[:19, "parallax_error"] = 0
    with pytest.raises(InputError, match=r"20 of 40 rows.*invalid_parallax_error: 20"):
        fit_prior(stars)


def test_negative_parallaxes_outliers_and_repeats_leave_the_fit_finite():
    stars = simple_stars(3000, parallax_error=(1, 8))
    stars.loc[:2, ["parallax", "mag"]] = [[900, 25.3], [-900, 25.4], [500, -1.2]]
    stars.iloc[2000:] = stars.iloc[[5] * 1000]
    results = apply_prior(stars, fit_prior(stars))
    assert (stars["parallax"] < 0).sum() > 200
    assert list(results.index[results["parallax_mean"].isna()]) == [1]
    assert (results["parallax_q025"].dropna() > 0).all()


@pytest.mark.parametrize("trained_on", [False, True])
@pytest.mark.parametrize("count", [1, 5, 20])
def test_white_dwarfs_and_near_stars_are_right_or_flagged(sky, trained_on, count):
    generator = np.random.default_rng(count)
    truth = np.append(generator.uniform(10, 60, count), [333, 333])
    absolute = np.append(generator.normal(12, 0.6, count), [9.5, 3.6])
    error = truth / np.append(np.geomspace(4, 300, count), [500, 500])
    odd = pd.DataFrame(
        {
            "parallax": generator.normal(truth, error),
            "parallax_error": error,
            "mag": absolute + 10 - 5 * np.log10(truth),
            "colour": np.append(generator.normal(0, 0.1, count), [0.9, 0.37]),
        }
    ).assign(mag_error=0.03, colour_error=0.04)
    stars = pd.concat([sky[:8000][list(odd)], odd]) if trained_on else sky[:8000]
    results = apply_prior(odd, fit_prior(stars))
    pulls = (results["parallax_mean"] - truth) / results["parallax_std"]
    assert pulls.abs().max() < 4
