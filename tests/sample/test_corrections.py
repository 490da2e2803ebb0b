"""The zero point, the photometric relations and the reddening."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.coordinates import SkyCoord

from firstrung.archives.apass import standard_apass
from firstrung.errors import InputError
from firstrung.numerics.sphere import galactic
from firstrung.sample.photometry import from_apass, from_synthetic
from firstrung.sample.sfd import look_up
from firstrung.sample.zero_point import correct_parallaxes
from firstrung.simulate.sfd import true_reddening

NAN = np.nan


def test_the_zero_point_in_a_fresh_process():
    code = """
import numpy as np
from numpy import nan
from firstrung.sample.zero_point import lindegren_zero_point
rows = np.ma.array([
    [10.8, 1.48, nan, 0, 31], [11, 1.4, nan, 30, 31], [12, nan, 1.35, -45, 95],
    [12, nan, nan, 0, 3], [11, 1.4, nan, 30, 31], [5.5, 1.4, nan, 0, 31],
    [12, 1.05, nan, 0, 31], [12, nan, 1.2, 0, 95], [nan, 1.4, nan, 0, 31],
])
rows[4, 1] = np.ma.masked
print(*lindegren_zero_point(*rows.T))
"""
    printed = subprocess.check_output(
        [sys.executable, "-W", "error", "-c", code], text=True
    )
    # By hand, from the row G = 10.8 of Lindegren's Table 9: q00 − q02 / 3, in µas.
    by_hand = (-27.23 - 23.04 / 3) / 1000
    expected = [by_hand, -0.031791, -0.004861, *[NAN] * 6]
    assert list(map(float, printed.split())) == pytest.approx(
        expected, abs=1e-6, nan_ok=True
    )


def test_both_corrections_have_the_right_sign():
    star = pd.DataFrame(
        {"ra": [0.0], "dec": 0.0, "parallax": 0.2, "g_mag": 10.8, "pseudocolour": NAN}
    ).assign(nu_eff_used_in_astrometry=1.48, astrometric_params_solved=31)
    star = star.assign(source_id=1, parallax_error=0.02, bp_rp=1.5)
    plain, full = (
        correct_parallaxes(star, residual=x)["parallax"][0] for x in (False, True)
    )
    assert plain == pytest.approx(0.2 + 0.03491)
    assert full - plain == pytest.approx(-0.01288)


def random_sky(count, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, 360, count), np.degrees(np.arcsin(rng.uniform(-1, 1, count)))


def apass(count=1, **columns):
    star = {"rpmag": 11.0, "e_rpmag": 0.03, "ipmag": 10.3, "e_ipmag": 0.05}
    return pd.DataFrame({"source_id": range(count), **star, **columns})


def test_i_by_hand():
    r, i = 11 + 0.035 * 0.49, 10.3 + 0.041 * 0.49
    g = 12.3 + 0.06 * (1.3 - 0.53)
    stars = from_apass(
        apass(2, gpmag=12.3, e_gpmag=0.02, vmag=[11.6, NAN], e_vmag=0.04)
    )
    assert list(stars["mag"]) == pytest.approx([r - 1.2444 * (r - i) - 0.382] * 2)
    v = stars["mag"] + stars["colour"]
    assert list(v) == pytest.approx([11.6, g - 0.5784 * (g - r) - 0.0038])


def test_the_error_of_i_is_the_scatter_of_noisy_stars():
    noise = np.random.default_rng(1).normal(size=(3, 100_000))
    stars = from_apass(
        apass(100_000, rpmag=11 + 0.03 * noise[0], ipmag=10.3 + 0.05 * noise[1])
    )
    scatter = (stars["mag"] + 0.0078 * noise[2]).std()
    assert stars["mag_error"][0] == pytest.approx(scatter, rel=0.005)


def test_only_positive_errors_give_a_magnitude():
    stars = from_apass(apass(5, e_ipmag=[0.05, 0, NAN, -1, np.inf]))
    assert list(stars["mag"].notna()) == [True, False, False, False, False]


def test_of_several_matches_the_nearest_counts():
    matches = apass(2, source_id=7, angdist=[2.0, 0.1], rpmag=[15.0, 11.0])
    assert list(from_apass(matches)["mag"]) == list(from_apass(apass())["mag"])


def test_a_shared_counterpart_goes_to_the_nearest_star():
    matches = apass(3, raj2000=5.0, dej2000=[1.0, 1.0, 2.0], angdist=[2.0, 0.1, 3.0])
    assert list(from_apass(matches)["source_id"]) == [1, 2]


@pytest.mark.parametrize("spelling", ["pmag", "'mag", "_mag", "PMAG"])
def test_apass_spellings(spelling):
    table = apass().rename(columns=lambda name: name.replace("pmag", spelling))
    assert standard_apass(table).equals(apass().drop(columns="source_id"))
    with pytest.raises(InputError, match="apass: no column e_ipmag"):
        standard_apass(table.iloc[:, :-1])


def test_synthetic_photometry():
    band = {"mag": 10.0, "flux": 2e-15, "flux_error": 2e-17}
    rows = pd.DataFrame(
        {f"{b}_jkc_{part}": value for b in "iv" for part, value in band.items()}
        | {"source_id": [1, 2, 3], "i_jkc_flag": 0, "v_jkc_flag": 0}
    )
    rows.loc[1, "i_jkc_flux"] = rows.loc[2, "v_jkc_flux_error"] = np.nan
    stars = from_synthetic(rows, error_floor=0)
    assert stars["mag_error"][0] == pytest.approx(0.010857, abs=1e-6)
    assert list(stars["mag"].notna()) == [True, False, True]
    assert list(stars["colour"].notna()) == [True, False, False]
    assert from_synthetic(rows)["mag_error"][0] == pytest.approx(0.01476, abs=1e-5)


def test_reddening_agrees_with_dustmaps_and_with_the_truth(maps):
    from dustmaps.sfd import SFDQuery

    ra, dec = random_sky(2000)
    value, _ = look_up(ra, dec, maps)
    theirs = SFDQuery(map_dir=str(maps[0].parent))(SkyCoord(ra, dec, unit="deg"))
    assert value == pytest.approx(theirs, abs=1e-5)
    longitude, latitude = galactic(ra, dec)
    high = abs(latitude) > 30
    assert value[high] == pytest.approx(
        true_reddening(longitude, latitude)[high], rel=0.005
    )


def test_the_error_of_reddening_is_its_scatter_within_five_arcminutes(maps):
    rng = np.random.default_rng(2)
    for ra, dec in [(190, 40), (20, -10), (160, 5)]:
        around = SkyCoord(ra, dec, unit="deg").directional_offset_by(
            rng.uniform(0, 360, 3000) * units.deg,
            5 * rng.random(3000) ** 0.5 * units.arcmin,
        )
        scatter = look_up(around.ra.deg, around.dec.deg, maps)[0].std()
        assert look_up([ra], [dec], maps)[1] == pytest.approx([scatter], rel=0.2)


def test_a_piece_of_the_real_map(data):
    cutout = [data / "dust/SFD_dust_4096_ngp_cutout.fits"]
    value, _ = look_up(
        [204.17470, 205.40142, 190, NAN], [-29.960283, -33.098216, 40, 0], cutout
    )
    assert 2.742 * value == pytest.approx(
        [0.212, 0.148, NAN, NAN], abs=0.002, nan_ok=True
    )
