import pandas as pd
import pytest
from loopback import FAULTS, Fault

from firstrung.archives.adql import GAIA_COLUMNS, GiantQuery, TgasTables
from firstrung.archives.errors import ServiceError
from firstrung.archives.pieces import Pieces
from firstrung.archives.provenance import checksum, read_provenance
from firstrung.archives.settings import Tap
from firstrung.archives.tap import TapClient
from firstrung.tables.read import read_table

QUERY = GiantQuery().astrometry()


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
        tap = Tap(job_timeout=job_timeout, **impatient("/tap"), **settings)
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
    assert {job["phase"] for job in server.jobs} == {"DELETED"}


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


def test_pieces_part_identifiers_that_differ_by_one(impatient, sky):
    twin = int(sky.sky.source_id[sky.sky.is_companion].iloc[0])
    select = GiantQuery(max_g_mag=30, min_bp_rp=0, min_latitude=0).astrometry()
    tap = TapClient(Tap(piece_rows=1, **impatient("/tap")))
    parts = tap._parts(select, range(twin - 2, twin + 2), Pieces())
    assert [list(part.source_id) for part in parts] == [[twin - 1], [twin]]


def test_joins(download, wanted, sky, tgas_rows):
    photometry = download(GiantQuery().synthetic_photometry())
    expected = sky.synthetic[sky.synthetic.source_id.isin(wanted.source_id)]
    same(photometry, expected[photometry.columns].reset_index(drop=True))
    tgas = download(TgasTables().joined())
    same(tgas, tgas_rows[tgas.columns])


def test_a_renamed_column_comes_under_its_usual_name(download, wanted):
    table = download(GiantQuery(columns={"pmra": "pmdec"}).astrometry())
    same(table, wanted.assign(pmra=wanted.pmdec))


@pytest.mark.parametrize("how", ["flagged", "flagged and whole", "short", *FAULTS])
def test_a_bad_result_is_neither_written_nor_kept(server, download, wanted, cache, how):
    server.fault = Fault(how, "rows")
    with pytest.raises(ServiceError):
        download()
    assert server.requests.count("rows") == (1 if "flag" in how or how == "403" else 2)
    assert not list(cache.glob("*"))
    server.fault = None
    same(download(), wanted)


@pytest.mark.parametrize("spare", [0, -1])
def test_a_result_that_meets_the_limit_is_refused(server, download, wanted, spare):
    server.row_limit = len(wanted) + spare
    with pytest.raises(ServiceError, match=r"truncated.*piece_rows"):
        download()


@pytest.mark.parametrize("stage", ["job", "count"])
@pytest.mark.parametrize("how", FAULTS)
def test_each_stage_fails_by_name(server, download, how, stage):
    server.fault = Fault(how, stage)
    with pytest.raises(ServiceError):
        download()
    assert len(server.jobs) <= 2 and server.requests.count(stage) <= 4


@pytest.mark.parametrize("stage", ["submit", "run", "job", "count", "rows", "delete"])
@pytest.mark.parametrize("how", ["503", "html", "hung up"])
def test_a_passing_fault_costs_only_a_retry(server, download, wanted, how, stage):
    server.fault = Fault(how, stage, times=1, after=2 * (stage == "job"))
    same(download(), wanted)
    assert len(server.jobs) == 2 + (stage == "submit")


def test_a_rerun_fetches_only_what_is_missing(server, download, wanted):
    server.fault = Fault("403", "rows", after=2)
    with pytest.raises(ServiceError):
        download(piece_rows=30)
    fetched = [query for query in server.queries if "COUNT" not in query][:2]
    server.fault, server.queries = None, []
    same(download(piece_rows=30), wanted)
    assert server.queries and not set(fetched) & set(server.queries)
    server.requests.clear()
    same(download(piece_rows=30), wanted)
    assert not server.requests


def test_a_damaged_piece_is_fetched_again(server, download, wanted):
    download()
    for path in Pieces().folder.iterdir():
        path.write_bytes(path.read_bytes()[:50])
    same(download(), wanted)


def test_a_job_that_never_ends_is_given_up(server, download):
    server.stuck = True
    with pytest.raises(ServiceError, match="timed out"):
        download(job_timeout=0.1)
    assert server.jobs[0]["phase"] == "DELETED"


def test_the_services_reason_is_passed_on(download):
    with pytest.raises(ServiceError, match=r"no such table: gaiadr3.absent"):
        download(GiantQuery(table="gaiadr3.absent").astrometry())
    with pytest.raises(ServiceError, match="no row answers"):
        download(GiantQuery(max_g_mag=-5).astrometry())
