from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.stats import kstest
from xd_oracle import THREE_KINDS, coverage, posterior_on_grid, simple_stars

from firstrung.denoise.posterior.pdf_file import write_pdfs
from firstrung.denoise.posterior.summaries import (
    PAPER_WINDOW,
    distance_quantile,
    paper_grid,
    parallax_densities,
    sample_posterior,
)
from firstrung.denoise.prior.diagram.features import ErrorModel, Features
from firstrung.denoise.prior.diagram.model import Prior, Support
from firstrung.denoise.settings import LEVELS
from firstrung.denoise.steps import apply_prior, posterior_pdf
from firstrung.errors import InputError

BANDS = Features(bands={"mag": "J", "colour": "J-Ks"})
DIAGONAL = Prior(THREE_KINDS, BANDS, ErrorModel(photometric=False))


def star(**values):
    usual = {"parallax": 4.0, "parallax_error": 0.5, "mag": 10.0, "colour": 0.3}
    return pd.DataFrame([usual | {"mag_error": 0.02, "colour_error": 0.03} | values])


@pytest.mark.parametrize("window", [(0, np.inf), (0.5, 9)])
def test_closed_forms_agree_with_a_grid(window):
    stars = simple_stars(60, parallax_error=(0.1, 6)).drop(columns="source_id")
    stars = pd.concat(
        [stars, star(parallax=-2.0, parallax_error=0.7, colour=0.7, mag=13)]
    )
    results = apply_prior(stars, DIAGONAL, window=window)
    grid = np.linspace(window[0], min(window[1], 50), 30_001)
    pdfs = posterior_pdf(stars, DIAGONAL, grid, window=window)
    assert results["parallax_mean"].notna().sum() > 50
    for row, result, pdf in zip(
        stars.itertuples(), results.to_numpy(), pdfs, strict=True
    ):
        if np.isnan(result[0]):
            continue
        expected = posterior_on_grid(THREE_KINDS, row, grid)
        mean = np.trapezoid(grid * expected, grid)
        std = np.sqrt(np.trapezoid((grid - mean) ** 2 * expected, grid))
        assert_allclose(pdf, expected, atol=1e-4 * expected.max())
        assert_allclose(list(result[:2]), [mean, std], atol=1e-4 * std)
        cdf = CubicSpline(grid, expected).antiderivative()
        assert_allclose(cdf(list(result[2:7])), LEVELS, atol=1e-5)


def test_distances_are_the_opposite_parallax_quantiles():
    stars = simple_stars(50)
    results = apply_prior(stars, DIAGONAL, levels=[0.05, 0.95])
    assert_allclose(results["distance_q05"], 1000 / results["parallax_q95"])
    assert_allclose(distance_quantile(stars, DIAGONAL, 0.05), results["distance_q05"])


def test_prior_pdf_times_the_likelihood_is_the_posterior():
    one, grid = star(colour=0.55, parallax_error=2.0), np.linspace(0, 25, 5001)
    product = parallax_densities(one, DIAGONAL, grid, measured=False)[0] * np.exp(
        -(((grid - 4) / 2) ** 2) / 2
    )
    expected = product / np.trapezoid(product, grid)
    assert_allclose(posterior_pdf(one, DIAGONAL, grid)[0], expected, atol=1e-6)


def test_samples_follow_a_posterior_with_two_modes():
    one, grid = (
        star(colour=0.62, parallax=5.0, parallax_error=4.0),
        np.linspace(0, 25, 9001),
    )
    assert apply_prior(one, DIAGONAL)["multimodal"].item()
    assert not apply_prior(star(), DIAGONAL)["multimodal"].item()
    cdf = cumulative_trapezoid(posterior_pdf(one, DIAGONAL, grid)[0], grid, initial=0)
    draws = sample_posterior(one, DIAGONAL, 20_000)[0]
    assert kstest(draws, lambda x: np.interp(x, grid, cdf)).pvalue > 0.01


def test_photometric_errors_matter_at_dr3_precision():
    stars = simple_stars(20_000, mag_error=0.2, parallax_error=(0.3, 0.4))
    stars = stars[stars["true_parallax"] > 2]
    carried, diagonal = (
        apply_prior(stars, p) for p in (Prior(THREE_KINDS, BANDS), DIAGONAL)
    )
    truth = stars["true_parallax"]
    assert_allclose(coverage(carried, truth), [0.68, 0.95], atol=0.012)
    errors = [(result["parallax_mean"] - truth).std() for result in (carried, diagonal)]
    assert errors[0] < errors[1]


def test_a_row_depends_on_no_other_nor_on_the_threads(monkeypatch):
    stars = simple_stars(35_000).set_axis(np.arange(35_000)[::-1])
    stars.iloc[::1000, 1] = np.nan
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    whole = apply_prior(stars, DIAGONAL)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    pd.testing.assert_frame_equal(
        whole[7::3], apply_prior(stars[7::3], DIAGONAL), check_exact=True
    )
    assert list(apply_prior(stars[:0], DIAGONAL)) == list(whole)


@pytest.mark.parametrize(
    ("fault", "flag"),
    [
        ({"parallax": np.nan}, "missing_parallax"),
        ({"parallax": 1234.5}, "invalid_parallax"),
        ({"parallax_error": 0.0}, "invalid_parallax_error"),
        ({"parallax_error": -0.3}, "invalid_parallax_error"),
        ({"parallax_error": np.inf}, "missing_parallax_error"),
        ({"mag": 99.999}, "missing_mag"),
        ({"mag_error": np.nan}, "missing_mag_error"),
        ({"colour": np.nan}, "missing_colour"),
        ({"colour_error": -1.0}, "invalid_colour_error"),
        ({"parallax": -40.0}, "outside_window"),
    ],
)
def test_an_unusable_row_stays_with_its_reason(fault, flag):
    stars = pd.concat([star(), star(**fault), star()])
    prior = replace(DIAGONAL, support=Support(1000))
    results = apply_prior(stars, prior)
    assert list(results["flag"]) == ["", flag, ""]
    assert results.filter(regex="parallax|distance").isna().sum(axis=1).tolist() == [
        0,
        12,
        0,
    ]
    assert np.isnan(sample_posterior(stars, prior, 1)).ravel().tolist() == [0, 1, 0]


def test_a_star_at_three_parsecs_is_right_unless_the_window_excludes_it():
    near = star(parallax=333.0, mag=5 * np.log10(400 / 333))
    assert apply_prior(near, DIAGONAL)["distance_q50"].item() == pytest.approx(
        3.003, abs=1e-3
    )
    assert (
        apply_prior(near, DIAGONAL, window=PAPER_WINDOW)["flag"].item()
        == "outside_window"
    )


@pytest.mark.parametrize(
    ("parallax", "flag"),
    [(97.0, ""), (99.0, "cut_by_window"), (104.0, "cut_by_window"), (-1.0, "")],
)
def test_a_star_that_the_papers_window_cuts_is_flagged(parallax, flag):
    mag = 5 * np.log10(400 / max(parallax, 1))
    near = star(parallax=parallax, parallax_error=1.0, mag=mag)
    assert apply_prior(near, DIAGONAL, window=PAPER_WINDOW)["flag"].item() == flag
    assert apply_prior(near, DIAGONAL)["flag"].item() == ""


@pytest.mark.parametrize("error", [2.0, 9.0, 12.0])
def test_a_star_outside_the_prior_keeps_its_measurement(error):
    dwarf = star(parallax=30.0, parallax_error=error, mag=14.0, colour=0.2)
    assert apply_prior(dwarf, DIAGONAL)["parallax_mean"].item() < 5  # Unguarded.
    result = apply_prior(dwarf, replace(DIAGONAL, support=Support(1000))).iloc[0]
    assert result["flag"] == "outside_prior"
    assert_allclose(
        [result["parallax_mean"], result["parallax_std"]], [30, error], rtol=0.03
    )


@pytest.mark.parametrize("names", [2**60 + np.arange(9), [f"α {n}" for n in range(9)]])
def test_pdfs_stream_to_a_chunked_file(tmp_path, names):
    stars = simple_stars(9).assign(source_id=names)
    stars.loc[4, "mag"] = np.nan
    write_pdfs([stars[:5], stars[5:]], DIAGONAL, tmp_path / "pdfs.h5")
    with h5py.File(tmp_path / "pdfs.h5") as file:
        expected = posterior_pdf(stars, DIAGONAL, paper_grid()).astype(np.float32)
        assert_array_equal(file["pdf"], expected)
        assert file["pdf"].chunks and file.attrs["format_version"] == 1
        stored = file["source_id"]
        assert list(stored.asstr() if stored.dtype == object else stored) == list(names)


def test_the_pdf_file_tells_which_rows_its_grid_misses(tmp_path):
    near = star(parallax=333.0, mag=5 * np.log10(400 / 333))
    sharp = star(parallax=paper_grid()[700], parallax_error=0.001)
    write_pdfs([star(), near, sharp], DIAGONAL, tmp_path / "pdfs.h5")
    with h5py.File(tmp_path / "pdfs.h5") as file:
        usual, off, between = file["integral"]
    assert usual == pytest.approx(1, abs=1e-3) and off == 0 and between > 2


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="window"):
        apply_prior(star(), DIAGONAL, window=(5, 1))
    with pytest.raises(InputError, match="levels"):
        apply_prior(star(), DIAGONAL, levels=[16, 84])
    with pytest.raises(InputError, match="ascending"):
        posterior_pdf(star(), DIAGONAL, [3, 2])
    with pytest.raises(InputError, match="no column for colour"):
        apply_prior(star().drop(columns="colour"), DIAGONAL)
