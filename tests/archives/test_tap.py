from itertools import pairwise

import pandas as pd
import pytest
from loopback import FAULTS, Fault

from firstrung.archives.adql import GAIA_COLUMNS, GiantQuery, TgasTables
from firstrung.archives.errors import ServiceError
from firstrung.archives.pieces import Pieces
from firstrung.archives.provenance import checksum, read_provenance
from firstrung.archives.settings import Tap
from firstrung.archives.spans import cut
from firstrung.archives.tap import TapClient
from firstrung.errors import InputError
from firstrung.tables.read import read_table

QUERY, TGAS = GiantQuery().astrometry(), TgasTables().joined()


@pytest.fixture
def wanted(sky):
    gaia = sky.gaia
    keep = (abs(gaia.b) >= 36) & (gaia.phot_g_mean_mag <= 13) & (gaia.bp_rp >= 1.3)
    return gaia[keep][list(GAIA_COLUMNS)].reset_index(drop=True)


@pytest.fixture
def download(server, impatient, tmp_path):
    """Run the whole job. Returns its table, having checked the folder if it fails."""
    table, provenance = tmp_path / "out/gaia.parquet", tmp_path / "out/p.json"

    def run(select=QUERY, job_timeout=20, **settings):
        tap = Tap(
            job_timeout=job_timeout, sky_pieces=1, **impatient("/tap"), **settings
        )
        try:
            TapClient(tap).download(select).store(table, provenance)
        except ServiceError as error:
            assert f"Gaia TAP service ({server.url}/tap)" in str(error)
            assert "\n" not in str(error)
            assert not list(tmp_path.glob("out/*"))
            raise
        return read_table(table)

    return run


def same(table, wanted):
    assert table["source_id"].dtype == "int64"
    pd.testing.assert_frame_equal(table, wanted, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("capitals", ["", "ID", "name", "ID name"])
def test_either_spelling_gives_the_same_table(server, download, wanted, capitals):
    server.capitals = capitals
    same(download(), wanted)
    assert all(job.deleted for job in server.jobs)


def test_provenance(server, download, wanted, tmp_path):
    download()
    record = read_provenance(tmp_path / "out/p.json")
    assert record.query == QUERY.adql() and "*" not in record.query
    assert record.endpoint == f"{server.url}/tap"
    assert record.rows == len(wanted)
    assert record.sha256 == checksum(tmp_path / "out/gaia.parquet")
    assert abs(pd.Timestamp(record.date) - pd.Timestamp.now("UTC")).seconds < 600


def test_pieces_stay_below_the_row_limit(server, download, wanted):
    server.row_limit = 31
    same(download(piece_rows=30), wanted)
    assert server.requests.count("rows") >= len(wanted) / 30 > 2


@pytest.mark.parametrize("width", [1, 2, 5, 2**63 - 1])
@pytest.mark.parametrize("shares", [2, 3, 7])
def test_parts_tile_their_range(width, shares):
    parts = cut(range(2**63 - 1 - width, 2**63 - 1), shares)
    assert all(one.stop == other.start for one, other in pairwise(parts))
    assert all(parts) and sum(map(len, parts)) == width and parts[-1].stop == 2**63 - 1


def test_joins(download, wanted, sky, tgas_rows):
    photometry = download(GiantQuery().synthetic_photometry())
    expected = sky.synthetic[sky.synthetic.source_id.isin(wanted.source_id)]
    same(photometry, expected[photometry.columns].reset_index(drop=True))
    tgas = download(TGAS)
    same(tgas, tgas_rows[tgas.columns])


def test_a_renamed_column_comes_under_its_usual_name(download, wanted):
    table = download(GiantQuery(columns={"pmra": "pmdec"}).astrometry())
    same(table, wanted.assign(pmra=wanted.pmdec))


@pytest.mark.parametrize("how", ["flagged and whole", "short", *FAULTS])
def test_a_bad_result_is_neither_written_nor_kept(server, download, wanted, cache, how):
    server.fault = Fault(how, "rows")
    with pytest.raises(ServiceError):
        download(parallel=1)
    if how in FAULTS:
        assert server.requests.count("rows") == (1 if how == "403" else 2)
    assert not any("parallax" in pd.read_parquet(path) for path in cache.iterdir())
    server.fault = None
    same(download(), wanted)


@pytest.mark.parametrize("spare", [0, -1])
def test_a_result_that_meets_the_limit_is_split(server, download, wanted, spare):
    server.row_limit = len(wanted) + spare
    same(download(), wanted)
    assert server.requests.count("rows") > 2


def test_a_count_that_its_parts_belie_is_an_error(server, download, wanted):
    server.fault = Fault("403", "rows")
    with pytest.raises(ServiceError):
        download()
    server.fault, lost = None, wanted["source_id"][0]
    server.database.execute(f"DELETE FROM gaiaedr3.gaia_source WHERE source_id={lost}")
    with pytest.raises(ServiceError, match=f"counted {len(wanted)} rows, but"):
        download()
    same(download(), wanted[1:].reset_index(drop=True))


@pytest.mark.parametrize("stage", ["phase", "count"])
@pytest.mark.parametrize("how", FAULTS)
def test_each_stage_fails_by_name(server, download, how, stage):
    server.fault = Fault(how, stage)
    with pytest.raises(ServiceError):
        download(TGAS)
    assert len(server.jobs) == 1 and server.requests.count(stage) <= 2


@pytest.mark.parametrize("stage", ["submit", "run", "phase", "count", "rows", "delete"])
@pytest.mark.parametrize("how", ["503", "html", "hung up"])
def test_a_passing_fault_costs_only_a_retry(server, download, how, stage):
    server.fault = Fault(how, stage, times=1, after=stage == "phase")
    assert len(download(TGAS)) == 300
    assert len(server.jobs) == 2 + (stage == "submit")


@pytest.mark.parametrize(
    ("reason", "late", "counts"),
    [
        ("No connection is free", 50, 2),
        ("canceling statement due to statement timeout", 50, 5),
        ("Job ended", 0, 5),
    ],
)
def test_a_failed_job_is_repeated_or_split(
    server, download, monkeypatch, reason, late, counts
):
    monkeypatch.setattr("firstrung.archives.jobs._LATE", late)
    server.failures = [reason]
    assert len(download(TGAS)) == 300
    assert sum("COUNT" in query for query in server.queries) == counts


def test_a_damaged_piece_is_fetched_again(server, download, wanted):
    download()
    for path in Pieces().folder.iterdir():
        path.write_bytes(path.read_bytes()[:50])
    same(download(), wanted)


def test_a_job_that_never_ends_is_given_up(server, download):
    server.stuck = True
    with pytest.raises(ServiceError, match="timed out"):
        download(job_timeout=0.1)
    assert server.jobs[0].deleted


def test_the_services_reason_is_passed_on(download):
    with pytest.raises(ServiceError, match=r"no such table: gaiadr3.absent"):
        download(GiantQuery(table="gaiadr3.absent").astrometry())
    with pytest.raises(InputError, match="no row answers"):
        download(GiantQuery(max_g_mag=-5).astrometry())
