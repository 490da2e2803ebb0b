import re

import h5py
import healpy
import numpy as np
import pytest
from astropy.coordinates import SkyCoord

from firstrung.denoise.dust.bayestar import SightLines, read_dust_map
from firstrung.errors import InputError
from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.tgas import draw_stars


def argonaut_sight_lines(data):
    """(ra, dec, samples by distance modulus), as the Argonaut server printed them."""
    text = (data / "dust/bayestar15_argonaut_sightlines.txt").read_text()
    with h5py.File(data / "dust/bayestar15_mini.h5") as file:
        pixels = file["pixel_info"]["healpix_index"].astype(int)
    angles = healpy.pix2ang(512, pixels, nest=True, lonlat=True)
    centres = SkyCoord(*angles, unit="deg", frame="galactic").icrs
    for block in text.split("Line-of-Sight Reddening Results")[1:]:
        ra, dec = (float(re.search(rf"{n} = (\S+)", block)[1]) for n in ("ra", "dec"))
        rows = re.findall(r"^ *\d+ *\|(.*)", block, re.MULTILINE)
        # Some lie on a pixel's edge, which their rounded coordinates may cross.
        centre = centres[centres.separation(SkyCoord(ra, dec, unit="deg")).argmin()]
        yield (
            centre.ra.deg,
            centre.dec.deg,
            np.array([row.split() for row in rows], float),
        )


def test_real_sight_lines_give_the_median_of_the_servers_samples(data):
    dust_map = read_dust_map(data / "dust/bayestar15_mini.h5")
    assert not dust_map.unlike_2015 and not dust_map.simulated
    distance = np.geomspace(70, 1e5, 40)
    sight_lines = list(argonaut_sight_lines(data))
    assert len(sight_lines) == 8
    for ra, dec, samples in sight_lines:
        assert samples.shape == (20, 31)
        moduli = 5 * np.log10(distance / 10), np.linspace(4, 19, 31)
        expected = np.median([np.interp(*moduli, row) for row in samples], axis=0)
        lines = SightLines.towards(np.full(40, ra), np.full(40, dec))
        found = dust_map.reddening(lines, distance)
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_simulated_map_holds_the_simulated_dust_within_its_footprint(tmp_path):
    write_bayestar(tmp_path / "map.h5")
    stars = draw_stars(40_000, dust=True)
    stars.loc[0, "ra"], stars.loc[1, "dec"] = np.nan, 91
    lines = SightLines.towards(stars["ra"].to_numpy(), stars["dec"].to_numpy())
    dust_map = read_dust_map(tmp_path / "map.h5")
    found = dust_map.reddening(lines, 1000 / stars["true_parallax"].to_numpy())
    assert dust_map.simulated
    assert np.isnan(found[:2]).all() and np.isnan(found[stars["dec"] < -35]).all()
    miss = (found - stars["true_reddening"])[2:][stars["dec"][2:] > -25]
    assert miss.notna().all() and abs(miss.mean()) < 0.001 and miss.std() < 0.01


@pytest.mark.parametrize("content", [None, b"", b"<html>Forbidden</html>"])
def test_a_file_that_is_no_map_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "map.h5").write_bytes(content)
    with pytest.raises(InputError, match=r"map\.h5: cannot be read as a Bayestar map"):
        read_dust_map(tmp_path / "map.h5")
