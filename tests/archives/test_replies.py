"""The readers, on replies recorded from the real services."""

import numpy as np
import pandas as pd
import pytest
from loopback import votable

from firstrung.archives.adql import GAIA_COLUMNS
from firstrung.archives.apass import nearest_rows, standard_apass
from firstrung.archives.errors import ServiceError
from firstrung.archives.irsa import read_reddening
from firstrung.archives.replies import read_votable
from firstrung.sample import zero_point
from firstrung.sample.photometry import from_apass
from firstrung.tables.read import read_stars, read_table


def test_nulls_never_become_numbers():
    table = pd.DataFrame(
        {"number": pd.array([2**60 + 1, None], "Int64"), "value": [None, 1.5]}
    )
    pd.testing.assert_frame_equal(read_votable(votable(table)), table, check_exact=True)


def test_gaia_votable(data):
    table = read_votable(
        (data / "responses/gaia/1710099405832VAL-result.vot").read_bytes()
    )
    assert set(GAIA_COLUMNS) <= set(table)
    assert sorted(table["source_id"]) == [4583627001381815936, 5348723816842275584]


@pytest.mark.parametrize(
    "name", ["1710099405832VAL-result.vot", "1712337806100O-result.ecsv"]
)
def test_a_saved_gaia_result_can_stand_in_for_the_query(data, name):
    path = data / "responses/gaia" / name
    stars = read_stars(path, zero_point.REQUIRED)
    corrected = zero_point.correct_parallaxes(path, residual=False)
    own = read_stars(path, ["b"])["b"]
    assert stars["source_id"].dtype == "int64"
    assert list(corrected["sin_b"]) == pytest.approx(
        list(np.sin(np.radians(own.abs()))), abs=1e-8
    )
    assert (
        (corrected["parallax"] - stars["parallax"]).dropna().between(-0.02, 0.1).all()
    )


def test_xmatch(data):
    best = nearest_rows(
        read_table(data / "responses/xmatch/query_res.csv")[::-1], "my_id", "angDist"
    )
    assert list(best["my_id"]) == [1, 2, 3, 4, 5, 6]
    assert list(best["2MASS"][[0, 5]]) == ["17485281-2021323", "21295836+1210007"]


@pytest.mark.parametrize(
    "name", ["all_apass_ey_uma.ecsv", "low_error_apass_ey_uma_sorted_ra_first_20.fits"]
)
def test_apass(data, name):
    rows = standard_apass(data / "responses/apass" / name, "raj2000")
    photometry = from_apass(rows.assign(source_id=range(len(rows))))
    usable = (rows["e_rpmag"] > 0) & (rows["e_ipmag"] > 0)
    assert usable.any() and list(photometry["mag"].notna()) == list(usable)
    assert (rows["ipmag"] - photometry["mag"])[usable].between(0.2, 0.9).all()


def test_irsa(data):
    folder = data / "responses/irsa_dust"
    assert read_reddening((folder / "dustm31.xml").read_bytes()) == (0.6943, 0.1088)
    assert read_reddening((folder / "dust-error.xml").read_bytes()) is None


def test_vizier(data):
    folder = data / "responses/vizier"
    table = read_votable((folder / "kang2010.xml").read_bytes())
    assert len(table) == 50 and table["SSTGLMC"][49] == "G048.8416+00.1505"
    with pytest.raises(ServiceError, match="database is not currently reachable"):
        read_votable((folder / "no_server_error.xml").read_bytes())
