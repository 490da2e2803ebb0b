import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord

from firstrung.denoise.paper.m67 import towards_m67
from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.dust_layer import true_reddening
from firstrung.simulate.tgas import CHUNK, CLUSTER_MEMBERS, draw_stars, draw_tgas


@pytest.fixture(scope="module")
def stars():
    return draw_stars(CHUNK + 500, seed=3, dust=True)


def test_the_seed_decides_the_sky():
    pd.testing.assert_frame_equal(draw_tgas(500, 1), draw_tgas(500, 1))
    assert not draw_tgas(500, 1)["ra"].equals(draw_tgas(500, 2)["ra"])


def test_every_star_has_its_own_long_identifier(stars):
    assert len(stars) == CHUNK + 500
    assert stars["source_id"].is_unique and stars["source_id"].min() > 2**53
    assert stars.attrs["simulated"]


def test_quoted_errors_are_the_true_ones(stars):
    modulus = 10 - 5 * np.log10(stars["true_parallax"])
    truths = {
        "parallax": stars["true_parallax"],
        "mag": stars["true_absolute_mag"] + modulus + 0.709 * stars["true_reddening"],
        "colour": stars["true_colour"] + 0.407 * stars["true_reddening"],
    }
    for name, truth in truths.items():
        pull = (stars[name] - truth) / stars[f"{name}_error"]
        assert (pull.mean(), pull.std()) == pytest.approx((0, 1), abs=0.012)


def test_it_resembles_tgas(stars):
    assert stars["parallax_error"].median() == pytest.approx(0.32, abs=0.02)
    assert stars["parallax_error"].between(0.2, 1).all()
    assert 8.5 < stars["mag"].median() < 10
    assert (stars["parallax"] < 0).mean() > 0.003


def test_reddening_is_that_of_the_layer_at_the_stars_position(stars):
    few = stars[:200]
    places = SkyCoord(few["ra"], few["dec"], unit="deg").galactic.cartesian.xyz.value
    expected = true_reddening(places, 1 / few["true_parallax"].to_numpy())
    # Gaia's Galactic frame and astropy's are some 25 mas apart.
    np.testing.assert_allclose(few["true_reddening"], expected, atol=1e-6)


def test_stars_drift_away_from_the_solar_apex(stars):
    field = stars[~stars["in_cluster"]]
    ra, dec = np.radians(field["ra"]), np.radians(field["dec"])
    east = np.array([-np.sin(ra), np.cos(ra), 0 * ra])
    north = np.array(
        [-np.sin(dec) * np.cos(ra), -np.sin(dec) * np.sin(ra), np.cos(dec)]
    )
    speed = field[["pmra", "pmdec"]].div(field["true_parallax"], axis=0).to_numpy().T
    x, y, z = -(east * speed[0] + north * speed[1]).mean(axis=1)
    apex = SkyCoord(np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)), unit="rad")
    assert apex.separation(SkyCoord(62, 18, unit="deg", frame="galactic")).deg < 10


def test_the_cluster_is_at_m67(stars):
    members = towards_m67(stars).query("in_cluster")
    assert len(members) == stars["in_cluster"].sum() == CLUSTER_MEMBERS
    np.testing.assert_allclose(members["true_parallax"], 1.152, atol=0.015)


def test_the_raw_table_has_the_real_ones_faults():
    raw = draw_tgas(20_000)
    assert raw["j_m"].isna().any() and (raw["j_m"] == 0).any()
    assert raw.loc[raw["ph_qual"] == "AAU", "ks_msigcom"].isna().all()


def test_the_map_has_the_layout_of_real_sight_lines(data, tmp_path):
    write_bayestar(tmp_path / "map.h5", nside=2)
    with (
        h5py.File(tmp_path / "map.h5") as ours,
        h5py.File(data / "dust/bayestar15_mini.h5") as real,
    ):
        for name in ("samples", "best_fit"):
            assert ours[name].shape[1:] == real[name].shape[1:]
            assert ours[name].dtype == real[name].dtype
        assert set(ours["pixel_info"].dtype.descr) < set(real["pixel_info"].dtype.descr)
        edges = [file["pixel_info"].attrs["DM_bin_edges"] for file in (ours, real)]
        np.testing.assert_array_equal(*edges)
