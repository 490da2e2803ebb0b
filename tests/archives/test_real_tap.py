"""The queries on a real TAP server, DaCHS, which `.ci/tap.sh start` provides.

With FIRSTRUNG_TEST_SKY=full, the tables are as long as the real ones: 125,000
candidates for giants, and 2 million TGAS stars.
"""

import os
import subprocess
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest
from archive_runs import ACCOUNT, ROOT, Project, archives_config, serve_sky
from loopback import Archives, Fault, Quota

from firstrung.archives.adql import GiantQuery, TgasTables
from firstrung.archives.errors import RowLimitError, ServiceError
from firstrung.archives.jobs import TapJobs
from firstrung.archives.provenance import read_provenance
from firstrung.archives.settings import Tap
from firstrung.archives.tap import TapClient

pytestmark = pytest.mark.services

URL = "http://127.0.0.1:8080/tap"
FULL = os.environ.get("FIRSTRUNG_TEST_SKY") == "full"
N_GIANTS, N_TGAS = (16_500, 2_000_000) if FULL else (1500, 6000)
QUOTA = {"burst": 20} if FULL else {"rows": 500, "scanned_per_second": 100_000}
SELECTS = {
    "gaia": GiantQuery().astrometry(),
    "synthetic": GiantQuery().synthetic_photometry(),
    "tgas_2mass": TgasTables().joined(),
}
SMALLER = {
    "giants": {"xmatch": {"piece_rows": 50_000 if FULL else 4000}},
    "tip": {
        "calibration": {
            "enabled": FULL,
            "goodness_mocks": 30,
            "recovery": {"mocks": 4, "shards": 1},
        }
    },
    "denoise": {
        "components": 16,
        "dust": {"rounds": 2},
        "hipparcos": {"enabled": False},
    },
    "figures": {"also": []},
}
SQL_TYPES = {
    "int64": "bigint",
    "int8": "smallint",
    "float64": "double precision",
    "float32": "real",
}


def describe(name, table):
    """The part of a DaCHS resource descriptor that makes the table, with no rows."""
    columns = "".join(
        f'<column name="{column}" type="{SQL_TYPES[str(kind)]}"'
        f' required="{kind.kind == "i"}"/>'
        for column, kind in table.dtypes.items()
    )
    key = "source_id" if "source_id" in table else "tmass_oid"
    return (
        f'<table id="{name}" onDisk="True" adql="True" primary="{key}">{columns}'
        f'</table><data id="make_{name}"><make table="{name}"/></data>'
    )


def load(tables, folder):
    descriptors = {}
    for full_name, table in tables.items():
        schema, name = full_name.split(".")
        (folder / schema).mkdir(exist_ok=True)
        table.to_csv(folder / schema / f"{name}.csv", index=False)
        descriptors[schema] = descriptors.get(schema, "") + describe(name, table)
    for schema, parts in descriptors.items():
        (folder / schema / "q.rd").write_text(
            f'<resource schema="{schema}"><meta name="title">Simulated</meta>'
            f"{parts}</resource>"
        )
    subprocess.run([ROOT / ".ci/tap.sh", "load", folder], check=True)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Stand-ins for every service. That for ESA hands its queries to DaCHS."""
    server, tables = serve_sky(tmp_path_factory.mktemp("sky"), N_GIANTS, N_TGAS, URL)
    load(tables, tmp_path_factory.mktemp("dachs"))
    server.account = tuple(ACCOUNT.values())
    with server:
        yield server, tables


@pytest.fixture(scope="module")
def expected(served):
    """What each query must give, worked out in pandas."""
    gaia, synthetic, tgas, neighbours, tmass = served[1].values()
    gaia = gaia[
        (abs(gaia.b) >= 36) & (gaia.phot_g_mean_mag <= 13) & (gaia.bp_rp >= 1.3)
    ]
    joined = gaia, gaia.merge(synthetic), tgas.merge(neighbours).merge(tmass)
    assert len(gaia) >= (125_000 if FULL else 6000) and len(joined[2]) == N_TGAS
    return {
        name: table[list(select.columns)].sort_values("source_id", ignore_index=True)
        for (name, select), table in zip(SELECTS.items(), joined, strict=True)
    }


def same(table, wanted):
    pd.testing.assert_frame_equal(table, wanted, check_dtype=False, check_exact=True)


def run(site, folder, data, *arguments, quota=True, **variables):
    """archives.yaml in a new project. Prints what the stand-in for ESA has seen."""
    site.quota = Quota(**QUOTA) if quota else None
    site.jobs, site.requests = [], []
    (folder / "data").mkdir()
    (folder / "data/galaxies").symlink_to(data / "galaxies")
    project = Project(folder, **variables)
    project.run(*archives_config(site), SMALLER, *arguments)
    print(
        f"\n{folder.name}: {dict(Counter(job.phase for job in site.jobs))}, "
        f"{site.requests.count('refused')} requests refused, "
        f"{site.quota.spent / 60 if quota else 0:.0f} minutes in the database"
    )
    return project


@pytest.fixture(scope="module")
def anonymous(served, tmp_path_factory, data):
    site, _ = served
    project = run(site, tmp_path_factory.mktemp("anonymous"), data)
    assert any(job.phase == "ABORTED" for job in site.jobs)
    return project


@pytest.mark.skipif(FULL, reason="the small sky shows it")
@pytest.mark.parametrize("name", SELECTS)
def test_its_own_jobs_give_every_row(expected, cache, name):
    tap = TapClient(Tap(URL, job_timeout=300, pause=0, sky_pieces=1))
    whole_sky = replace(SELECTS[name], min_latitude=0)  # Each job takes it seconds.
    same(tap.download(whole_sky).table, expected[name])


def test_its_overflow_and_errors_are_noticed(served):
    jobs = TapJobs(Tap(URL, job_timeout=300, pause=0, attempts=1))
    with pytest.raises(RowLimitError):
        jobs.run("SELECT source_id FROM gaiaedr3.gaia_source", ["source_id"], 10)
    with pytest.raises(ServiceError, match="no_such_column"):
        jobs.run("SELECT no_such_column FROM gaiaedr3.gaia_source", ["source_id"], 10)


def test_archives_yaml_runs_to_its_end_anonymously(anonymous, served, expected):
    for name, wanted in expected.items():
        same(anonymous.table(f"archives/downloads/{name}.parquet"), wanted)
    results = anonymous.folder / "results/archives"
    figures = [path.name for path in results.glob("figures/*.png")]
    assert sum(name.startswith("anderson") for name in figures) == 12
    assert sum(name.startswith("li") for name in figures) >= 6
    assert len(list(results.glob("scenarios/*/tip/adopted*"))) >= 4
    # The stand-in for VizieR holds the sample that the tables give without a download.
    giants = anonymous.table("archives/sample/giants.parquet")
    assert list(giants["source_id"]) == list(served[0].vizier["Source"])


@pytest.mark.parametrize("mode", ["unlimited", "login", "mirror"])
def test_other_ways_give_the_same(anonymous, served, tmp_path, data, mode):
    site, _ = served
    names = list(SELECTS) if FULL else ["tgas_2mass"]
    files = [f"results/archives/downloads/{name}.parquet" for name in names]
    if FULL:
        samples = anonymous.folder.glob("results/**/sample/giants.parquet")
        files += [str(path.relative_to(anonymous.folder)) for path in samples]
        files += ["results/archives/tgas/stars.parquet"]
    with Archives() as down:
        down.fault = Fault("html", "any")
        tap = {
            "unlimited": {},
            "login": {"login": True},
            "mirror": {"url": f"{down.url}/tap", "mirrors": [f"{site.url}/tap"]},
        }[mode] | ({} if FULL else {"sky_pieces": 4})
        config = {"giants": {"tap": tap}, "tgas": {"tap": tap}}
        run(site, tmp_path, data, config, *files, quota=mode != "unlimited", **ACCOUNT)
    assert bool(down.requests) == (mode == "mirror")
    assert {job.logged_in for job in site.jobs} == {mode == "login"}
    for file in files:
        assert (tmp_path / file).read_bytes() == (anonymous.folder / file).read_bytes()
    for name in names:
        record = tmp_path / f"results/archives/downloads/{name}.provenance.json"
        assert read_provenance(record).endpoint == f"{site.url}/tap"
