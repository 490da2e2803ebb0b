"""What is written comes back, in every format."""

import gzip

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from firstrung.errors import InputError
from firstrung.tables import fits, read
from firstrung.tables.formats import FORMATS
from firstrung.tables.read import iter_rows_and_stars, read_stars, read_table
from firstrung.tables.write import check_output, write_chunks, write_table


def random_table(seed, rows=40):
    rng = np.random.default_rng(seed)
    some = rng.random(rows) < 0.2
    table = pd.DataFrame(
        {
            "source_id": rng.integers(2**53, 2**63 - 1, rows) | 1,
            "match": pd.Series(rng.integers(2**53, 2**62, rows), dtype="Int64").mask(
                some
            ),
            "parallax": np.where(some, np.nan, rng.normal(size=rows) * 1e-3),
            "bright": rng.random(rows) < 0.5,
            # The longest text comes last, after a streamed header would be written.
            "flag": ["a"] * (rows - 1) + ['far, "odd" and faint'],
        }
    )
    table.attrs = {"simulated": True, "selection": {"note": "it's long " * 20}}
    return table


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("seed", range(2))
def test_round_trip(tmp_path, suffix, seed):
    table, path = random_table(seed), tmp_path / f"stars{suffix}"
    write_chunks((table[start : start + 7] for start in range(0, 40, 7)), path)
    back = read_table(path)
    pd.testing.assert_frame_equal(back, table, check_exact=True)
    assert back.attrs == ({} if FORMATS[suffix] in ("csv", "tsv") else table.attrs)


@pytest.mark.parametrize("suffix", FORMATS)
def test_no_rows(tmp_path, suffix):
    write_table(random_table(0)[:0], path := tmp_path / f"stars{suffix}")
    assert read_stars(path, ["source_id", "parallax"]).shape == (0, 2)


@pytest.mark.parametrize("suffix", [".parquet", ".fits", ".csv", ".ecsv", ".vot"])
@pytest.mark.parametrize("zipped", [False, True])
def test_chunks_carry_every_original_row(tmp_path, monkeypatch, suffix, zipped):
    monkeypatch.setattr(fits, "PIECE_BYTES", 500)
    table, path = random_table(3), tmp_path / f"stars{suffix}"
    write_table(table, path)
    if zipped:
        path.write_bytes(gzip.compress(path.read_bytes()))
    chunks = list(iter_rows_and_stars(path, ["parallax"], rows=16))
    assert [len(rows) for rows, _ in chunks] == [16, 16, 8]
    np.testing.assert_array_equal(
        pd.concat(stars for _, stars in chunks)["parallax"], table["parallax"]
    )
    write_chunks((rows for rows, _ in chunks), tmp_path / "copy.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "copy.parquet"), table)


@pytest.mark.filterwarnings("error")
def test_astropy_agrees_on_our_fits(tmp_path):
    table = random_table(4).assign(pair=list(np.arange(80.0).reshape(40, 2)))
    table.attrs["units"] = {"parallax": "mas"}
    write_table(table, tmp_path / "stars.fits")
    theirs = Table.read(tmp_path / "stars.fits")
    assert theirs["parallax"].unit == "mas"
    assert theirs["pair"][-1].tolist() == [78, 79]
    assert theirs["match"].mask.tolist() == table["match"].isna().tolist()
    for name in ("source_id", "bright", "flag"):
        assert theirs[name].tolist() == table[name].tolist()


def test_a_cut_off_fits_file_is_refused(tmp_path):
    path = tmp_path / "stars.fits"
    write_table(random_table(0, 1000), path)
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(InputError, match=r"is cut off after row \d+ of 1000"):
        read_table(path)


def test_a_votable_that_overflowed_is_refused(tmp_path):
    path = tmp_path / "stars.vot"
    write_table(random_table(0), path)
    mark = '<INFO name="QUERY_STATUS" value="OVERFLOW"/></RESOURCE>'
    path.write_text(path.read_text().replace("</RESOURCE>", mark))
    with pytest.raises(InputError, match="marked it OVERFLOW"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".parquet", ".fits", ".csv"])
def test_a_failure_leaves_the_old_file(tmp_path, suffix):
    def chunks():
        yield random_table(0)
        raise RuntimeError

    path = tmp_path / f"stars{suffix}"
    path.write_text("old")
    with pytest.raises(RuntimeError):
        write_chunks(chunks(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_bad_outputs_are_refused_beforehand(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    (source := tmp_path / "in.csv").write_text("x")
    check_output(tmp_path / "new" / "out.FITS", source)
    for path, message in [
        (tmp_path / "out.xlsx", "must end in one of"),
        (tmp_path / "folder.csv", "is a folder"),
        (source, "is also the input"),
        (source / "out.csv", "not a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output(path, source)


def test_the_row_limit_holds_for_whole_tables_only(tmp_path, monkeypatch):
    monkeypatch.setattr(read, "MAX_ROWS_IN_MEMORY", 30)
    write_table(random_table(0), path := tmp_path / "stars.parquet")
    with pytest.raises(InputError, match="over 30 rows, the limit"):
        read_table(path)
    assert sum(map(len, read.iter_stars(path, ["parallax"]))) == 40


def test_scaled_and_unsigned_fits_columns(tmp_path):
    columns = {"count": np.array([1, 2**63 + 1], "uint64"), "name": ["a  ", "bcd"]}
    Table(columns).write(tmp_path / "stars.fits")
    back = read_table(tmp_path / "stars.fits").to_dict("list")
    assert back == {"count": [1, 2**63 + 1], "name": ["a", "bcd"]}
