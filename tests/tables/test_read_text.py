"""A text table, however saved, gives the clean one's stars or names its fault."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from firstrung.errors import InputError
from firstrung.tables import read, text
from firstrung.tables.read import iter_stars, read_stars, read_table

WANTED = ["source_id", "parallax", "mag"]
HEADER = "source_id,parallax,mag\n"
ROWS = "4611686018427387905,-0.25,11.5\n4611686018427387907,1.5,9\n12,2.5e-1,8.25\n"
CLEAN = HEADER + ROWS
EXPECTED = pd.DataFrame(
    {
        "source_id": [2**62 + 1, 2**62 + 3, 12],
        "parallax": [-0.25, 1.5, 0.25],
        "mag": [11.5, 9.0, 8.25],
    }
)
VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "tabs and spaces": HEADER.replace(",", " ") + ROWS.replace(",", "\t\t"),
    "padded": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.upper(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Table 1: my stars, 2024\n" + CLEAN,
    "padded title": "My stars,,\n,,\n" + CLEAN,
    "padded title with a number": "Epoch,2016.0,,\n" + CLEAN.replace("\n", ",\n"),
    "Markdown": HEADER.replace(",", "|") + ":--|--:|:-:\n" + ROWS.replace(",", "|"),
    "title as wide": "Three word title\n" + CLEAN.replace(",", " "),
    "comments": "# a, b, c\n" + HEADER + "# 1,2,3\n" + ROWS + "#end",
    "commented header": "# " + CLEAN,
    "units in names": "source_id,parallax [mas],mag (mag)\n" + ROWS,
    "VizieR": "#INFO x\n\nSource;Plx;mag\n ;mas;mag\n---;---;---\n"
    + ROWS.replace(",", ";"),
    "typeset minus": CLEAN.replace("-0", "−0"),
    "quoted": "".join(f'"{x}"\n'.replace(",", '","') for x in CLEAN.splitlines()),
    "separators in cells": "n,"
    + HEADER
    + "".join(f"a;1|2 3,{r}\n" for r in ROWS.split()),
    "line breaks in cells": "n,"
    + HEADER
    + "".join(f'"a\n#b",{r}\n' for r in ROWS.split()),
    "names with #": "n,"
    + HEADER
    + "".join(f"#1,{r}\n# a note\n" for r in ROWS.split()),
    "some names with #": "n," + HEADER + "#1,{}\nb,{}\n# c,{}\n".format(*ROWS.split()),
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "open quote in a comment": '# see "notes\n' + CLEAN.replace(",", " "),
    "no last newline": CLEAN.strip(),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "stars.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_result(saved, variant, pack):
    path = saved(pack(VARIANTS[variant].encode()))
    pd.testing.assert_frame_equal(read_stars(path, WANTED), EXPECTED)
    chunks = pd.concat(iter_stars(path, WANTED, rows=2), ignore_index=True)
    pd.testing.assert_frame_equal(chunks, EXPECTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (ROWS, "no header"),
        (CLEAN + "13,0.5\n", "line 5 has 2 cells, but the header names 3"),
        ((CLEAN + "13,0.5\n").replace(",", " "), "line 5 has 2 cells"),
        (CLEAN + "13,about 2,9\n", "column parallax, row 4: 'about 2' is not a number"),
        (CLEAN + '13,"1,093.5",9\n', "thousands separators"),
        (VARIANTS["decimal commas"] + "1;2;3\n" * 300 + "1;1.093;9\n", "thousands"),
        (VARIANTS["decimal commas"] + "13;#DIV/0!;9\n", "row 4: '#DIV/0!' is not"),
        (CLEAN + "1.09274E+18,1,9\n", r"source_id, row 4: '1.09274E\+18' has lost"),
        (CLEAN + "1.09274E+12,1,9\n", "has lost digits"),
        (HEADER + "1092743175930910000,1,9\n" * 6, "has lost digits"),
        (CLEAN + "Total,1.5,28.75\n", "row 4: 'Total' is not a star"),
        (CLEAN.replace("mag", "flux"), "no column for mag.*source_id, parallax, flux"),
        ("source_id,parallax,mag,mag\n1,2,3,4\n", "more than one column for mag"),
        (CLEAN + "\n#Table 2\nra,dec\n1,2\n", "line 7.*more than one table"),
        (CLEAN + "\na,b,c,d\n" + "1,2,3,4\n" * 9, "more than one table"),
        (HEADER.strip() + ',n\n1,2,3,a\n1,2,3,"a\n1,2,3,b\n', "quote in column n"),
        ((HEADER + '#,"see\n' + ROWS).replace(",", " "), "line 2 has 2 cells"),
        ('[{"mag": 1}]', "is JSON"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.encode() + b"caf\xe9,1,2\n", "UTF-8"),
        (b"PK\x03\x04....", "spreadsheet"),
        ("<!DOCTYPE html><html>Not found</html>", "web page"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        (b"PAR1 and no more", "cannot be read"),
        ("x" * 3_000_000, "no header"),
        (",".join(f"c{n}" for n in range(6000)) + "\n", "5,000 columns"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_faults_are_named_in_one_line(saved, content, message):
    path = saved(content)
    with pytest.raises(InputError, match=message) as caught:
        read_stars(path, WANTED)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: no such file"):
        read_table(tmp_path / "absent")


def test_a_header_alone_is_a_table_of_no_stars(saved):
    assert list(read_stars(saved(HEADER), WANTED)) == WANTED
    assert [len(chunk) for chunk in iter_stars(saved(HEADER), WANTED)] == [0]


@pytest.mark.parametrize("gap", ["", "null", "NONE", "masked", "—", r"\nodata"])
def test_a_row_stays_if_only_the_wanted_cells_are_blank(saved, gap):
    path = saved(f"name,mag\nAlgol,{gap}\nVega,0.0\nMira,\n,\n")
    np.testing.assert_array_equal(read_stars(path, ["mag"])["mag"], [np.nan, 0, np.nan])


def test_other_columns_lose_nothing(saved):
    path = saved('code,big,note,mag\n007,9007199254740993,"a\n#b, c",1\n012,,x,2\n')
    table = read_table(path)
    assert table["code"].tolist() == ["007", "012"]
    assert table["big"].tolist() == [2**53 + 1, pd.NA]
    assert table["note"].tolist() == ["a\n#b, c", "x"]
    table = read_table(saved("papers;mag\n1,2;9,5\n1,2,3;8\n"))
    assert table.to_dict("list") == {"papers": ["1,2", "1,2,3"], "mag": [9.5, 8]}


def test_chunks_agree_on_types_that_only_late_rows_show(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    monkeypatch.setattr(read, "_CONTEXT_ROWS", 10)
    path = saved(HEADER + "1,2,\n" * 100 + "HD 5,2.5,7\n")
    chunks = list(iter_stars(path, WANTED, rows=30))
    assert [len(chunk) for chunk in chunks] == [30, 30, 30, 11]
    joined = pd.concat(chunks, ignore_index=True)
    pd.testing.assert_frame_equal(joined, read_stars(path, WANTED))


def test_a_late_fault_has_its_place_in_the_whole_file(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    monkeypatch.setattr(read, "_CONTEXT_ROWS", 10)
    with pytest.raises(InputError, match="row 101"):
        list(iter_stars(saved(HEADER + "1,2,3\n" * 100 + "1,x,3\n"), WANTED, rows=30))
    with pytest.raises(InputError, match="line 102"):
        read_stars(saved(HEADER + "1,2,3\n" * 100 + "1,3\n"), WANTED)


def test_text_and_parquet_are_read_and_written_without_astropy(saved, tmp_path):
    code = (
        "import sys; from firstrung.tables.read import read_stars;"
        "from firstrung.tables.write import write_table; write_table(*sys.argv[1:]);"
        "read_stars(sys.argv[2], ['sin_b']); sys.exit('astropy' in sys.modules)"
    )
    files = [saved("ra,dec\n1,2\n"), tmp_path / "stars.parquet"]
    subprocess.run([sys.executable, "-c", code, *files], check=True)
