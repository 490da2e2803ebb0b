"""Published answers, and later and better parallaxes."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from firstrung.denoise.pipeline import denoise_table
from firstrung.denoise.prior.diagram.features import ErrorModel
from firstrung.denoise.prior.diagram.model import Prior
from firstrung.denoise.steps import posterior_pdf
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
    return denoise_table(data / "parallaxes/hipparcos.csv.gz", paper=True)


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


def test_the_papers_method_on_hipparcos(data, hipparcos):
    errors, _ = against_dr3(hipparcos, data)
    assert errors["parallax"] == pytest.approx(0.71)
    assert errors["parallax_mean"] <= 0.515


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "worst"), [(None, 0.47), (1.26, 0.45)])
def test_hipparcos_against_dr3(data, scale, worst):
    result = denoise_table(data / "parallaxes/hipparcos.csv.gz", error_scale=scale)
    errors, within = against_dr3(result, data)
    assert errors["parallax_mean"] <= worst and 0.64 <= within <= 0.72

    stars = result.stars  # Near stars and white dwarfs keep their parallaxes.
    absolute = stars["mag"] + 5 * np.log10(stars["parallax"].clip(0.1)) - 10
    dwarfs = (
        (stars["parallax"] > 4 * stars["parallax_error"])
        & (absolute > 10)
        & (stars["colour"] < 0.6)
    )
    near = (stars["parallax"] > 200) & (stars["parallax_error"] < 20)
    for chosen in (stars[dwarfs], stars[near]):
        ends = chosen["parallax_q025"], chosen["parallax_q975"]
        assert len(chosen) > 10 and chosen["parallax"].between(*ends).all()


@pytest.fixture
def benchmark(data):
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks/distances.py")


@pytest.mark.slow
def test_globular_clusters(benchmark):
    scores = benchmark["globulars"]()["firstrung"]
    assert (
        scores["error"]["median"] < 0.4
        and abs(scores["bias, G > 19.5"]["median"]) < 0.4
    )
    assert scores["95%"].min() > 0.85


@pytest.mark.slow
def test_open_clusters_lists_and_a_deep_cone(benchmark):
    scores = benchmark["open_clusters"]().loc["default"]
    assert scores["Bailer-Jones", "error"] == pytest.approx(0.367, abs=0.003)
    assert (
        scores["firstrung", "error"] < 0.5 * 0.367 and scores["firstrung", "95%"] > 0.9
    )
    assert benchmark["lists"]()["firstrung", "95%"].min() > 0.9
    assert benchmark["pleiades"]()["mean"].abs().max() < 0.04


def test_a_real_cone_with_the_zero_points_inputs(data):
    result = denoise_table(data / "gaia/ber29_cone.dat.gz")
    stars = result.stars.dropna(subset="parallax")
    assert (
        -0.04 < stars["zero_point"].median() < -0.01
        and stars["distance_q50"].notna().all()
    )
    assert result.prior.groups.count == 1 and not result.prior.check.failures


def test_m67_stars_gather(data):
    stars = denoise_table(data / "parallaxes/m67_dr3.csv").stars
    faint, sharp = stars[stars["mag"] > 17], stars[stars["parallax_error"] < 0.02]
    scatter = (faint[["parallax", "parallax_mean"]] - M67_PARALLAX).abs().median()
    assert scatter["parallax_mean"] < 0.5 * scatter["parallax"]
    assert (sharp["parallax_mean"] - sharp["parallax"]).abs().median() < 0.02


def test_an_unnamed_prior_for_other_bands_is_refused(data, hipparcos):
    for name in ("m67_dr3.csv", "tgas_2mass_kepler.csv"):
        stars = denoise_table(data / "parallaxes" / name, paper=True).stars
        stars.attrs = {}
        with pytest.raises(InputError, match="probably for other bands"):
            denoise_table(stars, prior=hipparcos.prior)
    nearest = hipparcos.stars.nlargest(2000, "parallax")
    assert denoise_table(nearest, prior=hipparcos.prior).flags[""] > 1950
