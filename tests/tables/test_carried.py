"""Columns that are only carried along come out as they went in."""

import csv
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import MaskedColumn, Table

from firstrung.denoise.pipeline import denoise_file
from firstrung.errors import InputError
from firstrung.tables import fits, text
from firstrung.tables.read import read_table
from firstrung.tables.write import write_table

DESCRIBED = ["parquet", "fits", "ecsv", "vot"]
TEXTS = {
    "name": ["#1", "b", "# c"],
    "quality": ["NA", "None", "--"],
    "plate": ["1.10", "1.1", "2.5"],
    "code": ["007", "12", "3"],
    "serial": ["12345678901234567890123", "1", "2"],
    "note": ['a, "b"', "c;d", "null"],
}
NUMBERS = {
    "teff": ["5000.50", "4000.25", "NA"],
    "match": [str(2**62 + 1), "", "3"],
    "ra": ["10.50", "3.125", "1e-3"],
}


def save(columns, path):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def cells(path):
    with path.open(newline="") as file:
        return {name: list(rest) for name, *rest in zip(*csv.reader(file), strict=True)}


def by_astropy(path):
    if path.suffix == ".parquet":
        columns = pq.read_table(path).to_pydict()
        return {n: [x if x == x else None for x in c] for n, c in columns.items()}
    table = Table.read(path)
    table.convert_bytestring_to_unicode()
    return {
        name: [c.tolist() if hasattr(c, "tolist") else c for c in table[name].tolist()]
        for name in table.colnames
    }


def test_text_to_text_keeps_every_letter(tmp_path):
    columns = TEXTS | NUMBERS | {"parallax [arcsec]": ["0.10", "+2", "null"]}
    write_table(save(columns, tmp_path / "in.csv"), tmp_path / "between.tsv.gz")
    write_table(tmp_path / "between.tsv.gz", tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv") == columns


@pytest.mark.parametrize("block", [2**20, 128])
@pytest.mark.parametrize("suffix", DESCRIBED)
def test_labels_stay_text_and_numbers_become_numbers(
    tmp_path, monkeypatch, suffix, block
):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    columns = TEXTS | NUMBERS
    columns["ra [deg]"] = columns.pop("ra")
    write_table(save(columns, tmp_path / "in.csv"), out := tmp_path / f"out.{suffix}")
    assert by_astropy(out) == TEXTS | {
        "teff": [5000.5, 4000.25, None],
        "match": [2**62 + 1, None, 3],
        "ra": [10.5, 3.125, 0.001],
    }


@pytest.mark.parametrize("to", DESCRIBED)
@pytest.mark.parametrize("start", DESCRIBED)
def test_arrays_gaps_and_units_pass_between_formats(tmp_path, monkeypatch, start, to):
    monkeypatch.setattr(fits, "PIECE_BYTES", 200)
    columns = TEXTS | {
        "epochs": [[1.5, 2.0], [3.0, 4.0], [5.0]],
        "matrix": np.arange(18).reshape(3, 2, 3).tolist(),
        "count": [1, None, 3],
        "byte": [-1, 0, 3],
        "variable": [True, False, True],
        "parallax": [0.5, None, 0.25],
    }
    types = {"matrix": pa.list_(pa.list_(pa.int32(), 3), 2), "count": pa.int16()}
    types["byte"] = pa.int8()
    table = pa.table({n: pa.array(c, types.get(n)) for n, c in columns.items()})
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    frame.attrs["units"] = {"parallax": "arcsec"}
    write_table(frame, first := tmp_path / f"in.{start}")
    write_table(first, second := tmp_path / f"out.{to}")
    assert by_astropy(second) == columns
    assert read_table(second).attrs == frame.attrs


@pytest.mark.parametrize("suffix", ["fits", "ecsv", "parquet"])
def test_what_astropy_wrote_is_carried(tmp_path, suffix):
    columns = {
        "name": ["#1", "b  c"],
        "big": np.array([1, 2**63 + 1], "uint64"),
        "small": np.array([1, 60_000], "uint16"),
        "epochs": np.array([np.ones(2), np.ones(0)], object),
        "gap": MaskedColumn([1, 2], mask=[True, False]),
    }
    Table(columns).write(path := tmp_path / f"in.{suffix}")
    for out in (tmp_path / "out.fits", tmp_path / "out.parquet"):
        write_table(path, out)
        assert by_astropy(out) == {
            "name": ["#1", "b  c"],
            "big": [1, 2**63 + 1],
            "small": [1, 60_000],
            "epochs": [[1, 1], []],
            "gap": [None, 2],
        }
    write_table(path, tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv")["epochs"] == ["[1.0, 1.0]", "[]"]


def test_denoise_writes_every_row_with_its_own_cells(tmp_path):
    rng = np.random.default_rng(0)
    columns = {name: values * 40 for name, values in (TEXTS | NUMBERS).items()}
    ranges = {"parallax": 2, "parallax_error": 0.1, "mag": 9, "colour": 0.5}
    for name, low in ranges.items():
        columns[name] = [f"{x:.3f}" for x in rng.uniform(low, 1.5 * low, 120)]
    out = tmp_path / "out.csv"
    denoise_file(save(columns, tmp_path / "in.csv"), out, components=2)
    written = cells(out)
    assert {name: written[name] for name in columns} == columns
    assert all(written["parallax_mean"])


@pytest.mark.parametrize("suffix", DESCRIBED)
@pytest.mark.parametrize("cells", [[None, "a"], [None, False], [[], [True, False]]])
def test_a_column_may_start_with_a_gap(tmp_path, suffix, cells):
    write_table({"note": cells, "mag": [1, 2]}, path := tmp_path / f"t.{suffix}")
    write_table(path, tmp_path / "back.parquet")
    first, second = by_astropy(tmp_path / "back.parquet")["note"]
    assert first in (cells[0], "")
    assert second == cells[1]


@pytest.mark.parametrize(
    ("suffix", "table", "message"),
    [
        ("fits", {f"c{n}": [1] for n in range(1000)}, "at most 999 columns"),
        ("fits", {"n": pa.array([2**63, None], pa.uint64())}, "column n has gaps"),
        ("fits", {"n": pa.array([[1, None], [2]])}, "column n has gaps"),
        ("fits", {"ϖ": [1.0]}, "cannot name a column ϖ"),
        ("vot", {"n": pa.array([2**63], pa.uint64())}, "column n has integers above"),
        ("csv", {"n": pa.array([b"\xff"])}, "column n is no text"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, suffix, table, message):
    with pytest.raises(InputError, match=message):
        write_table(table, tmp_path / f"stars.{suffix}")
    assert not list(tmp_path.iterdir())


def test_one_long_cell_does_not_widen_all(tmp_path):
    table = {"note": ["x" * 500_000] + ["y"] * 20_000, "mag": np.ones(20_001)}
    for name in ("long.ecsv", "long.vot", "long.csv"):
        write_table(table, tmp_path / name)
        assert read_table(tmp_path / name)["note"].tolist() == table["note"]
    with pytest.raises(InputError, match="column note has a cell of 500,000 bytes"):
        write_table(table, tmp_path / "long.fits")


def test_a_terminated_command_leaves_no_partial_file(tmp_path):
    code = """
import sys, time
from firstrung import cli, files

@cli.firstrung.command()
def write():
    with files.replacing("out.csv") as scratch:
        scratch.touch()
        print(flush=True)
        time.sleep(60)

cli.main()
"""
    command = [sys.executable, "-c", code, "write"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert len(list(tmp_path.iterdir())) == 1
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())
