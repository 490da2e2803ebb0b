"""The default prior, on skies that were not drawn from it."""

import json

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from gaia_sky import gaia_cone, modulus_errors
from numpy.testing import assert_allclose
from xd_oracle import coverage

from firstrung import (
    InputError,
    apply_prior,
    denoise_table,
    draw_stars,
    fit_prior,
    read_prior,
    write_prior,
)
from firstrung.sample.zero_point import lindegren_zero_point


def denoised(stars, **options):
    return denoise_table(stars, **{"zero_point": "none"} | options)


def covered(stars):
    return coverage(stars, stars["true_parallax"])


def is_calibrated(stars):
    inner, outer = covered(stars)
    return 0.62 < inner < 0.8 and 0.92 < outer < 0.99


@pytest.fixture(scope="module")
def cone():
    return gaia_cone(6000, 2000)


@pytest.fixture(scope="module")
def result(cone):
    return denoised(cone)


def test_a_deep_cone_is_right_for_field_and_cluster(result):
    stars = result.table
    field, faint = stars[~stars["member"]], stars["phot_g_mean_mag"] > 19.5
    assert is_calibrated(field)
    assert abs(modulus_errors(stars[faint & ~stars["member"]]).median()) < 0.2
    # The shared error alone moves the cluster by 0.19 mag.
    assert modulus_errors(stars[faint & stars["member"]]).abs().median() < 0.25
    assert (stars["parallax"] < 0).sum() > 500 and (stars["parallax_q025"] > 0).all()
    assert result.flags[""] > 0.995 * len(stars) and result.prior.check.gain > 0.2


def test_a_whole_sky_of_bright_stars_is_covered_and_matches_the_papers_prior():
    sky = draw_stars(12_000, seed=5)
    ours, papers = denoised(sky).table, denoise_table(sky, paper=True).table
    assert_allclose(covered(ours), [0.68, 0.95], atol=0.025)
    errors = [
        (t["parallax_mean"] - t["true_parallax"]).abs().median() for t in (ours, papers)
    ]
    assert errors[0] < 1.02 * errors[1]


@pytest.mark.parametrize(("size", "lists"), [(1, 12), (8, 6), (50, 4)])
def test_short_lists_fall_back_on_a_broad_prior(cone, size, lists):
    field = cone[~cone["member"]]
    parts = [denoised(field[n * size :][:size]).table for n in range(lists)]
    assert covered(pd.concat(parts))[1] > 0.9


@pytest.mark.parametrize("left_out", [[], ["pmra", "pmdec"]])
def test_a_list_of_members_with_an_unknown_zero_point_is_covered(cone, left_out):
    members = cone[cone["member"]][:300].drop(columns=left_out)
    stars = denoise_table(members.assign(parallax=members["parallax"] - 0.035)).table
    assert covered(stars)[1] > 0.95
    assert np.log(stars["distance_q84"] / stars["distance_q16"]).median() < 0.9


@pytest.mark.parametrize("left_out", [[], ["ra", "dec"]])
def test_repeated_rows_count_once(cone, left_out):
    stars = cone[::40].drop(columns=left_out)
    once, often = denoised(stars), denoised(stars.loc[stars.index.repeat(10)])
    assert often.prior.stars == len(stars) and len(often.table) == 10 * len(stars)
    assert_allclose(often.table["distance_q50"][::10], once.table["distance_q50"], 1e-4)


def test_stars_that_only_rounding_makes_alike_all_count(cone):
    stars = cone[::20][["parallax", "parallax_error"]].round(1).clip(lower=0.1)
    assert stars.duplicated().sum() > 100 and fit_prior(stars).stars == len(stars)
    assert fit_prior(stars.assign(ra=1.0, dec=2.0, source_id=stars.index)).stars == 400


def test_a_galaxy_beyond_the_shared_error_is_flagged(cone):
    stars = cone[~cone["member"]][:1500].drop(columns=["pmra", "pmdec"])
    noise = stars["parallax"] - stars["true_parallax"]
    found = denoise_table(stars.assign(parallax=0.02 + noise))
    assert found.flags["too_distant"] > 0.95 * len(stars)


@pytest.mark.parametrize(
    ("name", "message"),
    [("parallax_q50", "de-noised already"), ("plx_corr", "--zero-point none")],
)
def test_nothing_is_applied_twice(cone, name, message):
    stars = cone[:5].rename(columns={"parallax": name}).assign(nueff=1.5)
    with pytest.raises(InputError, match=message):
        denoise_table(stars, columns={"parallax": name}, release="dr3")


def test_one_missing_ecliptic_latitude_costs_one_zero_point(cone):
    stars = cone[:3].drop(columns=["ra", "dec"])
    stars = stars.assign(nueff=1.5, ecl_lat=[30, np.nan, 30])
    found = denoise_table(stars, release="dr3").table
    assert (found["zero_point"] != 0).tolist() == [True, False, True]


def test_a_prior_without_magnitudes_asks_for_no_band(cone):
    prior = fit_prior(cone[::100][["parallax", "parallax_error"]])
    assert denoised(cone[:5], prior=prior).table["distance_q50"].notna().all()


def test_understated_errors_are_learnt():
    stars = denoised(gaia_cone(5000, seed=2, understated=1.6)).table
    assert is_calibrated(stars)


@pytest.mark.parametrize(
    ("keep", "worst"),  # Unmodelled, these cuts cost 0.26, 0.78, 0.46 and 2.2 mag.
    [
        ("parallax > 0", 0.1),
        ("parallax > 0.6", 0.25),
        ("parallax > 2 * parallax_error", 0.15),
        ("parallax < 0.5", 0.5),
    ],
)
def test_a_cut_is_noticed_and_modelled(keep, worst):
    cut = denoised(gaia_cone(9000, seed=3).query(keep))
    stars = cut.table.query("parallax_error > 0.15")
    assert cut.prior.cuts and len(cut.prior.check.failures) < 2
    assert abs(modulus_errors(stars).median()) < worst and covered(stars)[1] > 0.9
    assert (
        abs((stars["parallax"] - stars["true_parallax"]).mean()) > 0.05
    )  # It matters.


def test_every_star_with_a_parallax_gets_a_distance_and_its_reason(cone, result):
    stars = cone[~cone["member"]][:2000].reset_index(drop=True)
    stars.loc[:999, "bp_rp"] = np.nan
    stars.loc[1000:1499, ["pmra", "pmdec"]] = np.nan
    stars.loc[1500, "phot_g_mean_mag"], stars.loc[1501, "parallax"] = np.nan, np.nan
    stars.loc[1502, "parallax_error"], stars.loc[1503, "bp_rp"] = 0, 7.3
    stars.loc[1504, ["parallax", "parallax_error"]] = 700, 0.3
    stars.loc[1505, ["parallax", "parallax_error"]] = -40, 0.3
    found = denoised(stars, prior=result.prior).table
    assert set(found["flag"][:1000]) == {"missing_colour"}
    assert found["flag"][1500:1506].tolist() == [
        *("missing_mag", "missing_parallax", "invalid_parallax_error"),
        *["outside_prior"] * 3,
    ]
    assert found.index[found["distance_q50"].isna()].tolist() == [1501, 1502]
    assert found["parallax_q50"][1504] == pytest.approx(700, abs=0.1)
    assert is_calibrated(found[:1500])


def test_a_prior_that_does_not_suit_fails_its_check_in_that_bin(cone, result):
    stars = cone[~cone["member"]].copy()
    nearer = stars["phot_g_mean_mag"] > 19.8
    stars.loc[nearer, "parallax"] += 0.4
    flags = denoised(stars, prior=result.prior).table["flag"]
    assert (flags[nearer] == "failed_check").mean() > 0.8
    elsewhere = denoised(stars.assign(ra=180.0), prior=result.prior)
    assert elsewhere.flags == {"outside_prior": len(stars)}


@pytest.mark.parametrize(
    ("off", "used"),
    [
        ("colour", ("mag", "position", "motion")),
        ("magnitude", ("colour", "position", "motion")),
        ("position", ("colour", "mag", "motion")),
        ("proper_motion", ("colour", "mag", "position")),
    ],
)
def test_each_quantity_can_be_turned_off(cone, off, used):
    assert fit_prior(cone[::200], **{off: False}).predictors.used == used


def test_galactic_positions_serve_and_so_do_parallaxes_alone(cone):
    stars = cone[::100]
    places = SkyCoord(stars["ra"], stars["dec"], unit="deg").galactic
    galactic = stars.drop(columns=["ra", "dec"]).assign(l=places.l.deg, b=places.b.deg)
    assert_allclose(denoised(galactic).stars["dec"], stars["dec"], atol=1e-4)
    bare = denoised(stars[["parallax", "parallax_error", "true_parallax"]])
    assert bare.prior.predictors.used == () and covered(bare.table)[1] > 0.9


@pytest.mark.parametrize(
    "names",
    [
        ("nu_eff_used_in_astrometry", "pseudocolour", "ecl_lat"),
        ("nueff", "pscol", "ELAT"),
    ],
)
def test_the_zero_point_is_applied_under_either_names(cone, result, names):
    stars, nu_eff = cone[-4:], [1.5, np.nan, 1.0, np.nan]
    pseudocolour = [np.nan, 1.4, np.nan, np.nan]
    given = stars.assign(**dict(zip(names, (nu_eff, pseudocolour, 30.0), strict=True)))
    found = denoise_table(given, prior=result.prior, release="dr3").table
    expected = lindegren_zero_point(
        stars["phot_g_mean_mag"],
        [1.5, 0, 1.101, 0],
        pseudocolour,
        [30.0] * 4,
        [31, 95, 31, 3],
    )
    assert_allclose(found["zero_point"], np.nan_to_num(expected))
    assert found["shared_error"].iloc[3] > 0.03 > found["shared_error"].iloc[:3].max()
    by_hand = stars.assign(parallax=stars["parallax"] - found["zero_point"])
    corrected = apply_prior(by_hand, result.prior, zero_point="none")
    assert_allclose(
        corrected["parallax_mean"][:3], found["parallax_mean"][:3], rtol=1e-6
    )
    assert set(denoised(given, prior=result.prior).table["zero_point"]) == {0}


def test_a_high_ruwe_widens_the_posterior(cone, result):
    star = (
        cone[~cone["member"]]
        .nsmallest(1, "phot_g_mean_mag")
        .assign(parallax_error=0.05)
    )
    stars = pd.concat([star.assign(ruwe=ruwe) for ruwe in (np.nan, 1.1, 3)])
    unknown, good, poor = apply_prior(stars, result.prior)["parallax_std"]
    assert unknown == pytest.approx(good) and poor > 1.8 * good


def test_neither_threads_nor_other_rows_matter(cone, monkeypatch):
    tables = []
    for threads in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        tables.append(apply_prior(cone, prior := fit_prior(cone[::10])))
    assert tables[0].equals(tables[1])
    pd.testing.assert_frame_equal(
        apply_prior(cone[7::3], prior), tables[0][7::3], rtol=1e-4
    )
    assert list(apply_prior(cone[:0], prior)) == list(tables[0])


def test_its_file_gives_the_same_posteriors_and_names_any_damage(
    cone, result, tmp_path
):
    write_prior(result.prior, path := tmp_path / "prior.json")
    assert apply_prior(cone, path).equals(apply_prior(cone, result.prior))
    damages = {
        "lacks check": lambda whole: whole.pop("check"),
        "errors.floor": lambda whole: whole["errors"].pop("floor"),
        "do not suit": lambda whole: whole["members"][0]["covariance"].pop(),
        "scale must be": lambda whole: whole["errors"].update(scale=-1),
        "spreads": lambda whole: whole["predictors"].update(ranges=[[0] * 7] * 4),
        "is negative": lambda whole: whole["members"][0].update(group_variances=[-1]),
        "no members": lambda whole: whole.update(members=[]),
        "finite numbers": lambda whole: whole["groups"].update(weights=[None]),
    }
    for message, damage in damages.items():
        damage(document := json.loads(path.read_text()))
        (tmp_path / "bad.json").write_text(json.dumps(document))
        with pytest.raises(InputError, match=rf"bad\.json: is a damaged.*{message}"):
            read_prior(tmp_path / "bad.json")
