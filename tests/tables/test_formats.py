"""Archives' files and tables in memory all give the same stars."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.io import fits
from astropy.table import QTable, Table
from astropy.time import Time
from astropy.utils.masked import Masked

from firstrung.errors import InputError
from firstrung.tables.names import DENOISING_BANDS
from firstrung.tables.read import read_table, standardise
from firstrung.tables.write import write_table

WANTED = ["source_id", "parallax", "mag"]
BIG = 2**62 + 1
EXPECTED = pd.DataFrame(
    {"source_id": [BIG, 7], "parallax": [500.0, np.nan], "mag": [np.nan, 9.0]}
)
FIELDS = [
    {"name": "source_id", "datatype": "int64"},
    {"name": "parallax", "datatype": "float64", "unit": "arcsec"},
    {"name": "mag", "datatype": "float32"},
]
FILES = {
    "Gaia's bulk ECSV": f"# %ECSV 1.0\n# ---\n# delimiter: ','\n# datatype: {FIELDS}\n"
    f"source_id,parallax,mag\n{BIG},0.5,null\n7,null,9\n",
    "Gaia's JSON": json.dumps(
        {"metadata": FIELDS, "data": [[BIG, 0.5, None], [7, None, 9]]}
    ),
    "TOPCAT's VOTable": f"""<VOTABLE version="1.4"><RESOURCE><TABLE>
<PARAM name="HISTORY" datatype="char" arraysize="2x2" value="a>b/"/>
<PARAM name="x" datatype="char" arraysize="1x1" value="a"><DESCRIPTION/></PARAM>
<FIELD name="source_id" datatype="long"/>
<FIELD name="parallax" datatype="double" unit="arcsec"/>
<FIELD name="mag" datatype="short"><VALUES null="-1"/></FIELD><DATA><TABLEDATA>
<TR><TD>{BIG}</TD><TD>0.5</TD><TD>-1</TD></TR><TR><TD>7</TD><TD/><TD>9</TD></TR>
</TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>""",
}


def in_memory():
    parallax = Masked([0.5, 3] * units.arcsec, mask=[False, True])
    mag = np.ma.array([1, 9], ">i2", mask=[True, False])
    columns = {"source_id": [BIG, 7], "parallax": parallax, "mag": mag}
    frame = EXPECTED.assign(parallax=[0.5, None]).set_axis(["a", "b"])
    frame.attrs["units"] = {"parallax": "arcsec"}
    plain = Table(columns | {"parallax": np.ma.array([500, 3], mask=[False, True])})
    return {
        "dict": columns,
        "Table": Table(columns),
        "QTable": QTable(columns | {"when": Time([2016, 2017], format="jyear")}),
        "frame": frame,
        "series": dict(EXPECTED.items()) | {"mag": EXPECTED["mag"][::-1]},
        "masked records": plain.as_array(),
        "FITS records": fits.table_to_hdu(Table(columns | {"mag": [np.nan, 9]})).data,
        "text": {"source_id": [BIG, "7"], "parallax": ["500", "--"], "mag": [None, 9]},
    }


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", FILES)
def test_archives_files(tmp_path, kind, pack):
    (path := tmp_path / "stars").write_bytes(pack(FILES[kind].encode()))
    pd.testing.assert_frame_equal(standardise(path, WANTED), EXPECTED)


@pytest.mark.parametrize("kind", in_memory())
def test_tables_in_memory_are_read_and_written(tmp_path, kind):
    table = in_memory()[kind]
    write_table(table, tmp_path / "stars.fits")
    for given in (table, read_table(table), tmp_path / "stars.fits"):
        pd.testing.assert_frame_equal(standardise(given, WANTED), EXPECTED)


def test_identifiers_in_a_list_with_gaps_stay_exact():
    stars = standardise({"source_id": [BIG, None]}, ["source_id"])
    assert stars["source_id"].tolist() == [BIG, pd.NA]


def test_what_is_no_table_is_refused():
    with pytest.raises(InputError, match="is a list, not a path or a table"):
        standardise([1.5], ["mag"])


def test_masks_that_astropy_stores_apart(tmp_path):
    path = tmp_path / "stars.ecsv"
    in_memory()["Table"].write(path, serialize_method="data_mask")
    pd.testing.assert_frame_equal(standardise(path, WANTED), EXPECTED)


def test_the_gaps_of_an_ascii_fits_table(tmp_path):
    columns = [
        fits.Column("mag", "I4", null="-1", array=[-1, 9]),
        fits.Column("parallax", "F6.1", array=[500, 77]),
    ]
    fits.TableHDU.from_columns(columns).writeto(path := tmp_path / "stars.fits")
    path.write_bytes(path.read_bytes().replace(b"77.0", b"    "))
    pd.testing.assert_frame_equal(standardise(path, WANTED[1:]), EXPECTED[WANTED[1:]])


def test_a_standard_table_passes_through_unchanged():
    rng = np.random.default_rng(0)
    table = {name: rng.uniform(8, 9, 50) for name in ("Jmag", "Kmag", "GLAT")}
    table |= {"e_Jmag": 0.1, "e_Kmag": 0.1, "Plx": rng.random(50) * units.arcsec}
    table |= {"e_Plx": 0.02 * units.arcsec, "HIP": np.arange(50)}
    wanted = [*WANTED, "parallax_error", "colour", "colour_error", "sin_b"]
    once = standardise(table, wanted, bands=DENOISING_BANDS)
    twice = standardise(once, wanted, bands=DENOISING_BANDS)
    pd.testing.assert_frame_equal(twice, once)
    assert twice.attrs == once.attrs
    assert once.attrs["bands"] == {"mag": "J", "colour": "J-Ks"}
