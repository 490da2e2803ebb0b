"""Catalogues' columns become the standard ones, and never the wrong ones."""

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.table import MaskedColumn, QTable, Table

from firstrung.errors import InputError
from firstrung.tables.names import DENOISING_BANDS, TIP_BANDS
from firstrung.tables.read import read_stars, read_table, standardise

PHOTOMETRY = ["mag", "mag_error", "colour", "colour_error"]
MIXED = {
    **{"Gmag": 10, "e_Gmag": 0.01, "BP-RP": 1.5, "e_BPmag": 0.03, "e_RPmag": 0.04},
    **{
        "Jmag": 8,
        "e_Jmag": 0.06,
        "Hmag": 7.5,
        "e_Hmag": 0.08,
        "Kmag": 7,
        "e_Kmag": 0.08,
    },
    **{"Imag": 9, "e_Imag": 0.3, "Vmag": 11, "e_Vmag": 0.4},
}


def one(cells, wanted=PHOTOMETRY, **options):
    stars = standardise({k: [v] for k, v in cells.items()}, wanted, **options)
    return stars.iloc[0].tolist(), stars.attrs


@pytest.mark.parametrize(
    ("options", "values", "bands", "shared"),
    [
        ({"bands": TIP_BANDS}, [9, 0.3, 2, 0.5], ("I", "V-I"), -1),
        ({"bands": DENOISING_BANDS}, [10, 0.01, 1.5, 0.05], ("G", "BP-RP"), None),
        ({"columns": {"mag": "Jmag"}}, [8, 0.06, 1, 0.1], ("J", "J-Ks"), 1),
        (
            {"columns": {"mag": "J", "colour": "Jmag-Hmag"}},
            [8, 0.06, 0.5, 0.1],
            ("J", "J-H"),
            1,
        ),
    ],
)
def test_a_band_comes_with_its_own_colour_and_errors(options, values, bands, shared):
    found, attrs = one(MIXED, **options)
    assert found == pytest.approx(values)
    assert tuple(attrs["bands"].values()) == bands
    assert attrs.get("shared_band", {}).get("colour") == shared


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (MIXED, {}, "magnitudes in I and G and J"),
        (MIXED, {"columns": {"magg": "Jmag"}}, "magg.*no such quantity"),
        (MIXED, {"columns": {"mag": "Z"}}, "no column Z for mag"),
        (
            {"phot_g_mean_mag": 9},
            {"bands": TIP_BANDS},
            "no column for mag in F814W or I",
        ),
    ],
)
def test_a_band_is_not_guessed(cells, options, message):
    with pytest.raises(InputError, match=message):
        one(cells, **options)


@pytest.mark.parametrize(
    "names",
    [
        "imag e_imag",
        "imag rmag",
        "imag Plx",
        "i_mag v_mag r_mag",
        "i",
        "IMAG RMAG ZMAG",
    ],
)
def test_what_may_be_sdss_i_is_asked_about(names):
    cells, first = dict.fromkeys(names.split(), 9), names.split()[0]
    with pytest.raises(InputError, match=f"which band is {first}.*SDSS"):
        one(cells, ["mag"], bands=TIP_BANDS)
    assert one(cells, ["mag"], bands=TIP_BANDS, columns={"mag": first})[0] == [9]


@pytest.mark.parametrize(
    ("header", "bands"),
    [
        ({}, {"mag": "F814W"}),
        ({"FILTER1": "F475W"}, {"mag": "F814W", "colour": "F475W-F814W"}),
        ({"FILTER1": "F475W", "FILTER2": "F606W"}, None),
    ],
)
def test_a_numbered_band_is_named_only_by_the_header(tmp_path, header, bands):
    cells = {"MAG1_ACS": [26], "MAG1_ERR": [0.4], "MAG2_ACS": [24], "MAG2_ERR": [0.3]}
    Table(cells, meta=header).write(path := tmp_path / "field.fits")
    for table in (path, read_table(path), Table.read(path)):
        if bands is None:
            with pytest.raises(InputError, match="no column for mag in F814W"):
                standardise(table, PHOTOMETRY, bands=TIP_BANDS)
            continue
        stars = standardise(table, PHOTOMETRY, bands=TIP_BANDS)
        assert stars.iloc[0].tolist() == [24, 0.3, 2, 0.5]
        assert stars.attrs["bands"] == bands


@pytest.mark.parametrize(
    "names",
    [
        "source_id parallax_error pmra_error pmdec_error ruwe phot_g_mean_mag bp_rp "
        "nu_eff_used_in_astrometry pseudocolour ecl_lat astrometric_params_solved",
        "Source e_Plx e_pmRA e_pmDE RUWE Gmag BP-RP nueff pscol ELAT Solved",
        "id plxe pmrae pmdece ruwe g_mag bp_rp nu_eff pscol ecl_lat params_solved",
    ],
)
def test_gaia_under_each_of_its_namings(names):
    wanted = "source_id parallax_error pmra_error pmdec_error ruwe g_mag bp_rp nu_eff"
    wanted = [*wanted.split(), "pseudocolour", "ecl_lat", "params_solved"]
    cells = {name: number for number, name in enumerate(names.split())}
    assert one(cells, wanted)[0] == list(range(11))


def test_a_designation_gives_the_source_id():
    assert one({"EDR3Name": f"Gaia EDR3 {2**62 + 1}"}, ["source_id"])[0] == [2**62 + 1]


def test_a_stored_band_is_kept_and_checked():
    table = pd.DataFrame({"mag": [9.0]})
    table.attrs = {"bands": {"mag": "G"}, "simulated": True}
    assert standardise(table, ["mag"]).attrs == table.attrs
    with pytest.raises(InputError, match="its mag is in G"):
        standardise(table, ["mag"], bands=TIP_BANDS)


def test_a_chosen_column_does_not_borrow_the_error_of_another():
    cells = {"parallax": 1, "parallax_error": 0.3, "late": 2, "late_err": 0.02, "x": 3}
    wanted = ["parallax", "parallax_error"]
    assert one(cells, wanted, columns={"parallax": "LATE"})[0] == [2, 0.02]
    with pytest.raises(InputError, match="no column for parallax_error"):
        one(cells, wanted, columns={"parallax": "x"})


def test_a_chosen_mag_does_not_borrow_the_colour_of_another():
    cells = {"mag": 10, "colour": 1.5, "I": 9, "V": 11}
    assert one(cells, ["mag", "colour"], columns={"mag": "I"})[0] == [9, 2]


def test_further_colours():
    wanted, columns = ["mag", "colour_2", "colour_2_error"], {"colour_2": "H-Ks"}
    found, attrs = one(MIXED, wanted, columns=columns, bands=DENOISING_BANDS)
    assert found == pytest.approx([10, 0.5, 0.08 * 2**0.5])
    assert attrs["bands"]["colour_2"] == "H-Ks"


def test_gaia_fluxes_give_magnitude_errors():
    cells = {
        "phot_g_mean_mag": 10,
        "phot_g_mean_flux_over_error": 1000,
        "bp_rp": 1,
        "phot_bp_mean_flux_over_error": 100 / 3,
        "phot_rp_mean_flux": 500,
        "phot_rp_mean_flux_error": 20,
    }
    assert one(cells)[0] == pytest.approx([10, 1.0857e-3, 1, 1.0857 * 0.05], rel=1e-4)


def test_a_bad_error_in_one_band_spoils_the_colour_error():
    assert one({"J": 8, "J_err": 0.1, "Ks": 7, "Ks_err": -0.1})[0][3] < 0


def test_old_edd_layout(tmp_path):
    path = tmp_path / "old.phot.WEB"
    path.write_text(
        "| object | first filter | second filter |\n"
        "e X Y Chi SN m_V m_err Chi SN m_I m_err Chi SN\n"
        "1 5 6 1.0 30 25.5 0.040 1.1 20 24.0 0.030 1.2 25\n"
        "1 7 8 1.0 30 99.999 9.999 1.1 20 24.5 0.050 1.2 25\n"
    )
    expected = [[24, 0.03, 1.5, 0.05], [24.5, 0.05, np.nan, np.nan]]
    np.testing.assert_allclose(read_stars(path, PHOTOMETRY, bands=TIP_BANDS), expected)


@pytest.mark.parametrize(("unit", "mas"), [("arcsec", 1000), ("uas", 1e-3), ("", 1)])
@pytest.mark.parametrize("suffix", ["fits", "ecsv", "vot", "parquet", "tbl", "mrt"])
def test_units_and_masks_are_honoured(tmp_path, suffix, unit, mas):
    table = Table(
        {
            "Source": [2**62 + 1, 5],
            "Plx": MaskedColumn([2.0, 7.0], mask=[False, True], unit=unit or None),
            "e_Plx": [0.5, 0.25],
        }
    )
    formats = {"vot": "votable", "tbl": "ascii.ipac", "mrt": "ascii.mrt"}
    table.write(tmp_path / f"t.{suffix}", format=formats.get(suffix))
    stars = read_stars(
        tmp_path / f"t.{suffix}", ["source_id", "parallax", "parallax_error"]
    )
    assert stars["source_id"].tolist() == [2**62 + 1, 5]
    np.testing.assert_allclose(stars.iloc[:, 1:] / mas, [[2, 0.5], [np.nan, 0.25]])


def test_a_unit_of_another_kind_is_refused():
    with pytest.raises(InputError, match="mine: column parallax is in 'pc'"):
        standardise(QTable({"parallax": [1] * units.pc}), ["parallax"], source="mine")


def test_identifiers_as_floats_are_exact_or_refused():
    stars = standardise({"source_id": [5.0, np.nan]}, ["source_id"])
    assert stars["source_id"].tolist() == [5, pd.NA]
    with pytest.raises(InputError, match=r"row 2.*has lost digits"):
        standardise({"source_id": [5.0, 2.0**60]}, ["source_id"])


def test_latitude_agrees_with_astropy():
    rng = np.random.default_rng(0)
    sky = SkyCoord(rng.uniform(0, 360, 50), rng.uniform(-90, 90, 50), unit="deg")
    text = np.array([line.split() for line in sky.to_string("hmsdms", sep=":")])
    for table in (
        {"ra": sky.ra.to("rad"), "dec": sky.dec},
        {"RAJ2000": text[:, 0], "DEJ2000": text[:, 1]},
        {"l": sky.galactic.l.deg, "b": sky.galactic.b.deg},
    ):
        found = standardise(table, ["sin_b"])["sin_b"]
        np.testing.assert_allclose(found, abs(np.sin(sky.galactic.b.rad)), atol=3e-7)


def test_the_callers_table_is_not_touched():
    table = pd.DataFrame({"mag": [99.999, 1.0], "parallax": [1.0, 2.0]})
    stars = standardise(table, ["mag", "parallax"])
    stars.loc[0, "parallax"] = 5
    assert table.to_numpy().tolist() == [[99.999, 1], [1, 2]]


@pytest.mark.parametrize(
    ("name", "rows", "first"),
    [
        ("galaxies/ANDROMEDA-21.phot.WEB", 1640, (17.896, 0.001, 0.736)),
        ("galaxies/IC1613.csv", 25302, (19.112, 0.001, 2.611)),
        ("galaxies/M101.csv", 8653, (19.395, 0.001, 2.464)),
        ("galaxies/NGC4258-1_5p.csv", 12145, (20.766, 0.003, 0.975)),
        ("galaxies/NGC4258-5.csv", 10933, (23.775, 0.021, 0.144)),
        ("galaxies/ngc0253-field10.csv", 28862, (21.527, 0.008, 1.036)),
        ("galaxies/ngc0891-field04.csv", 11659, (19.655, 0.001, 1.399)),
        ("galaxies/ngc4565-field01.csv", 16374, (20.175, 0.002, 1.184)),
        ("galaxies/ngc4565-field03_stars.fits", 1295, (22.548, 0.004, 1.084)),
        (
            "giants/Gaia_DR3_Field_Giants_Feb_15_2023_Referee_Response",
            1613,
            (11.348, 0.011, 1.425),
        ),
        ("giants/li2022_table1_first10.csv", 10, (9.636, 0.104)),
        ("giants/reference_log_likelihood.csv", 48, (8.999, 0.005)),
        ("parallaxes/hipparcos.csv.gz", 116114, (9.2043, 0.002, 0.482)),
        ("parallaxes/m67_dr3.csv", 1494, (18.5202, 0.0014, 2.1807)),
        ("parallaxes/tgas_2mass_kepler.csv", 3594, (7.467, 0.027, 0.745)),
    ],
)
def test_real_files_are_read_as_they_are(data, name, rows, first):
    needs = {
        "galaxies": [],
        "giants": ["parallax", "parallax_error", "sin_b"],
        "parallaxes": ["source_id", "parallax", "parallax_error", "colour_error"],
    }[name.split("/")[0]]
    bands = DENOISING_BANDS if name.startswith("parallaxes") else TIP_BANDS
    stars = read_stars(data / name, PHOTOMETRY[: len(first)] + needs, bands=bands)
    assert len(stars) == rows
    assert stars.iloc[0, : len(first)].tolist() == pytest.approx(first, abs=1e-4)


def test_real_later_parallaxes(data):
    stars = read_stars(
        data / "parallaxes/hipparcos_dr3_truth.csv.gz",
        ["source_id", "parallax", "parallax_error"],
        columns={"parallax": "dr3_parallax"},
    )
    assert stars.iloc[0].tolist() == [4, 7.32, 0.02]
