"""Published answers, and later and better parallaxes."""

import numpy as np
import pandas as pd
import pytest

from firstrung.denoise.pipeline import denoise_table
from firstrung.denoise.posterior.summaries import posterior_pdf
from firstrung.denoise.prior.features import ErrorModel
from firstrung.denoise.prior.stored import Prior
from firstrung.errors import InputError
from firstrung.tables.read import read_table
from firstrung.xd.estimator import XD
from firstrung.xd.mixture import Mixture

M67_PARALLAX = 1.152


@pytest.fixture(scope="module")
def authors_prior(data):
    table = pd.read_csv(data / "xd/anderson18_mixture_119of128.csv")
    covariances = table[["V_cc", "V_cy", "V_cy", "V_yy"]].to_numpy().reshape(-1, 2, 2)
    mixture = Mixture(table["weight"], table[["mu_color", "mu_y"]], covariances)
    return Prior(mixture, errors=ErrorModel(photometric=False))


@pytest.fixture(scope="module")
def hipparcos(data):
    return denoise_table(data / "parallaxes/hipparcos.csv.gz")


def against_dr3(result, data):
    stars = result.table.merge(
        pd.read_csv(data / "parallaxes/hipparcos_dr3_truth.csv.gz")
    )
    errors = (
        stars[["parallax", "parallax_mean", "parallax_q50"]]
        .sub(stars["dr3_parallax"], axis=0)
        .abs()
    )
    return errors.median(), (errors["parallax_mean"] < stars["parallax_std"]).mean()


def test_the_authors_m67_curves(data, authors_prior):
    names = {"J": "mag", "color_c": "colour", "color_err": "colour_error"}
    stars = pd.read_csv(data / "xd/m67_tgas_9stars.csv").rename(columns=names)
    curves = pd.read_csv(data / "xd/m67_posterior_curves.csv").groupby("star")
    assert len(curves) == 9
    for number, curve in curves:
        grid, expected = curve["parallax_mas"], curve["posterior_pdf_per_mas"]
        star = stars[stars["star"] == number]
        pdf = posterior_pdf(star, authors_prior, grid, window=(-1000, np.inf))[0]
        assert np.abs(pdf - expected).max() < 1e-4 * expected.max()


@pytest.mark.parametrize(
    ("band", "slope"), list(enumerate([-8.04, -8.86, -8.79, -9.26, -11.03]))
)
def test_tully_fisher_slopes(data, band, slope):
    table = pd.read_csv(
        data / "xd/TF.dat", sep="|", comment="#", header=None, na_values=" "
    )
    table = table[[11, 1 + 2 * band, 12, 2 + 2 * band]].dropna().to_numpy(float)
    fit = XD(1, tolerance=1e-8, precision="double").fit(table[:, :2], table[:, 2:] ** 2)
    run, rise = np.linalg.eigh(fit.mixture_.covariances[0])[1][:, -1]
    assert rise / run == pytest.approx(slope, abs=0.03)


def test_the_authors_prior_on_the_kepler_field(data, authors_prior):
    table = read_table(data / "parallaxes/tgas_2mass_kepler.csv")
    truth = table["dr3_parallax"].fillna(table["dr2_parallax"]).dropna()
    stars = denoise_table(
        table.loc[truth.index], prior=authors_prior, same_bands=True
    ).table
    errors = stars[["parallax", "parallax_mean"]].sub(truth, axis=0).abs().median()
    assert len(truth) == 1406
    assert list(errors) == pytest.approx([0.195, 0.099], abs=0.001)


def test_hipparcos_against_dr3(data, hipparcos):
    errors, _ = against_dr3(hipparcos, data)
    assert errors["parallax"] == pytest.approx(0.71)
    assert errors["parallax_mean"] <= 0.515


@pytest.mark.slow
def test_hipparcos_with_proper_motion(data):
    path = data / "parallaxes/hipparcos.csv.gz"
    errors, within = against_dr3(
        denoise_table(path, error_scale=1.26, proper_motion=True), data
    )
    assert errors["parallax_q50"] <= 0.45
    # This only guards against a decline: the goal is 0.45.
    assert errors["parallax_mean"] <= 0.46
    assert 0.66 <= within <= 0.71


def test_hipparcos_near_stars_and_white_dwarfs_keep_their_parallaxes(hipparcos):
    stars = hipparcos.table
    absolute = stars["mag"] + 5 * np.log10(stars["parallax"].clip(0.1)) - 10
    sure = stars["parallax"] > 2.2 * stars["parallax_error"]
    dwarfs = sure & (absolute > 10) & (stars["colour"] < 0.6)
    near = (stars["parallax"] > 200) & (stars["parallax_error"] < 20)
    for chosen in (stars[dwarfs], stars[near]):
        ends = chosen["parallax_q025"], chosen["parallax_q975"]
        assert len(chosen) > 10
        assert chosen["parallax"].between(*ends).all()


def test_m67_faint_stars_gather_and_bright_ones_stay(data):
    stars = denoise_table(data / "parallaxes/m67_dr3.csv").table
    faint, sharp = stars[stars["mag"] > 17], stars[stars["parallax_error"] < 0.02]
    scatter = (faint[["parallax", "parallax_mean"]] - M67_PARALLAX).abs().median()
    assert scatter["parallax_mean"] < 0.75 * scatter["parallax"]
    assert (sharp["parallax_mean"] - sharp["parallax"]).abs().median() < 0.003


def test_an_unnamed_prior_for_other_bands_is_refused(data, hipparcos):
    for name in ("m67_dr3.csv", "tgas_2mass_kepler.csv"):
        stars = denoise_table(data / "parallaxes" / name).table
        stars.attrs = {}
        with pytest.raises(InputError, match="probably for other bands"):
            denoise_table(stars, prior=hipparcos.prior)
    nearest = hipparcos.table.nlargest(2000, "parallax")
    assert denoise_table(nearest, prior=hipparcos.prior).flags[""] > 1950
