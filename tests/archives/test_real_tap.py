"""The queries on a real TAP server, DaCHS, which `.ci/tap.sh start` provides."""

import json
import subprocess

import pandas as pd
import pytest
from archive_runs import ROOT, Project, archives_config, serve_sky

from firstrung.archives.adql import GiantQuery, TgasTables
from firstrung.archives.errors import ServiceError
from firstrung.archives.settings import Tap
from firstrung.archives.tap import TapClient

pytestmark = pytest.mark.services

URL = "http://127.0.0.1:8080/tap"
N_GIANTS = 1500
SQL_TYPES = {
    "int64": "bigint",
    "int8": "smallint",
    "float64": "double precision",
    "float32": "real",
}


def describe(name, table):
    """The part of a DaCHS resource descriptor that imports <name>.csv."""
    columns = "".join(
        f'<column name="{column}" type="{SQL_TYPES[str(kind)]}"'
        f' required="{kind.kind == "i"}"/>'
        for column, kind in table.dtypes.items()
    )
    return (
        f'<table id="{name}" onDisk="True" adql="True">{columns}</table>'
        f'<data id="import_{name}"><sources>{name}.csv</sources><csvGrammar/>'
        f'<make table="{name}"><rowmaker idmaps="*"/></make></data>'
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The stand-ins for the other services, with their TAP tables loaded into DaCHS."""
    server, tables = serve_sky(tmp_path_factory.mktemp("sky"), N_GIANTS, n_tgas=6000)
    folder, descriptors = tmp_path_factory.mktemp("dachs"), {}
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
    with server:
        yield server


@pytest.mark.parametrize(
    "select",
    [
        GiantQuery().astrometry(),
        GiantQuery().synthetic_photometry(),
        TgasTables().joined(),
    ],
    ids=["gaia", "synthetic", "tgas"],
)
def test_it_answers_as_the_stand_in_does(site, cache, select):
    real, stand_in = (
        TapClient(Tap(url, piece_rows=7000, job_timeout=300)).download(select).table
        for url in (URL, f"{site.url}/tap")
    )
    assert len(real) >= 6000
    pd.testing.assert_frame_equal(real, stand_in, check_exact=True)


def test_its_overflow_and_errors_are_noticed(site):
    tap = TapClient(Tap(URL, job_timeout=300))
    with pytest.raises(ServiceError, match="truncated"):
        tap.run("SELECT source_id FROM gaiaedr3.gaia_source", ["source_id"], 10)
    with pytest.raises(ServiceError, match="no_such_column"):
        tap.run("SELECT no_such_column FROM gaiaedr3.gaia_source", ["source_id"], 10)


def test_archives_yaml_runs_to_its_figures(site, tmp_path, data):
    project = Project(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/galaxies").symlink_to(data / "galaxies")
    smaller = {
        "giants": {"tap": {"url": URL}, "xmatch": {"piece_rows": 4000}},
        "tgas": {"tap": {"url": URL}},
        "tip": {"calibration": {"enabled": False}},
        "denoise": {
            "components": 16,
            "dust": {"rounds": 2},
            "hipparcos": {"enabled": False},
        },
        "figures": {"also": []},
    }
    site.requests.clear()
    project.run(*archives_config(site), smaller)
    assert set(site.requests) == {"xmatch", "vizier", "listing", "file"}
    results = tmp_path / "results/archives"
    figures = [path.name for path in results.glob("figures/*.png")]
    assert sum(name.startswith("anderson") for name in figures) == 12
    assert sum(name.startswith("li") for name in figures) >= 6
    record = json.loads((results / "downloads/gaia.provenance.json").read_text())
    assert record["endpoint"] == URL

    same_sky = {"giants": {"simulation": {"n_giants": N_GIANTS}}}
    project.run(same_sky, "results/default/sample/giants.parquet")
    pd.testing.assert_frame_equal(
        project.table("archives/sample/giants.parquet"),
        project.table("default/sample/giants.parquet"),
        check_exact=True,
    )
