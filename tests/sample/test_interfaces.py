"""Any kind of table gives the same sample, whatever its units and masks."""

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import MaskedColumn, QTable, Table

from firstrung.errors import InputError
from firstrung.sample.chain import build_sample
from firstrung.sample.cuts import Cuts, apply_cuts
from firstrung.sample.selection import LI2022
from firstrung.sample.sfd import look_up
from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.giants import simulate_giants

OTHER_UNITS = {
    **dict.fromkeys(["ra", "dec", "RAJ2000", "DEJ2000"], ("rad", np.pi / 180)),
    **dict.fromkeys(["parallax", "parallax_error"], ("arcsec", 1e-3)),
    **dict.fromkeys(["e_ipmag", "mag_error"], ("mmag", 1e3)),
}


@pytest.fixture(params=["Table", "QTable", "dict", "ecsv", "fits"])
def recast(request, tmp_path):
    """A frame in other units, with a plausible number under each mask."""

    def convert(frame, name):
        table = Table()
        for column, values in frame.items():
            unit, scale = OTHER_UNITS.get(column, (None, 1))
            filled = values.fillna(values.median()).to_numpy()
            table[column] = MaskedColumn(filled * scale, mask=values.isna(), unit=unit)
        kinds = {"Table": Table, "QTable": QTable, "dict": lambda t: dict(t.columns)}
        if request.param in kinds:
            return kinds[request.param](table)
        table.write(path := tmp_path / f"{name}.{request.param}")
        return path

    return convert


def test_the_chain(recast, maps):
    sky = simulate_catalogues(40)
    expected = build_sample(sky.gaia, sky.apass, maps, radius=3)
    gaia = sky.gaia.astype({"astrometric_params_solved": "int16"})  # FITS has no int8.
    tables = recast(gaia, "gaia"), recast(sky.apass, "apass")
    found = build_sample(*tables, maps, radius=0.05 * units.arcmin)
    pd.testing.assert_frame_equal(found.stars, expected.stars, rtol=1e-6)
    pd.testing.assert_frame_equal(found.flow.table(), expected.flow.table())


def test_cuts_carry_other_columns_along(recast):
    stars = simulate_giants(200)
    stars.loc[:9, "parallax"] = np.nan
    kept = apply_cuts(recast(stars, "stars"), Cuts([9, 11] * units.mag)).stars
    expected = stars[10:].query("9 <= mag <= 11").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, expected, check_like=True, rtol=1e-12)
    assert "parallax" not in kept.attrs.get("units", {})


def test_functions_of_arrays_honour_units(maps):
    found, _ = look_up([np.pi] * units.rad, [40], maps)
    assert found == pytest.approx(look_up([180], [40], maps)[0])
    mock = simulate_giants(20, parallax_error=19 * units.uas)
    pd.testing.assert_frame_equal(mock, simulate_giants(20, parallax_error=0.019))
    with pytest.raises(InputError, match="not convertible"):
        simulate_giants(20, parallax_error=1 * units.kpc)


def test_a_selection_honours_units_and_masks():
    parallax = MaskedColumn([160, 160, 0.16], mask=[False, True, False], unit="uas")
    for inside in (LI2022.contains, LI2022.admits):
        assert list(inside([10, 10, 10] * units.mag, parallax)) == [True, False, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"max_g": 12}, "unknown key max_g"), ({"radius": 2 * units.kpc}, "radius")],
)
def test_a_wrong_option_is_refused_before_anything_is_read(options, message):
    with pytest.raises(InputError, match=message):
        build_sample("absent.csv", "absent.csv", [], **options)
