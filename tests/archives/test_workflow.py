"""The archives' rules, run by Snakemake against loopback servers."""

import json
import re

import pandas as pd
import pytest
from archive_runs import ACCOUNT, LIGHT, Project, archives_config, serve_sky
from loopback import Fault
from workflows import downloads, jobs_in

from firstrung.archives.provenance import checksum

pytestmark = pytest.mark.slow

GIANTS = "results/archives/sample/giants.parquet"
SAMPLES = [
    GIANTS,
    "results/archives/tgas/stars.parquet",
    "results/archives/downloads/bayestar2015.h5",
    *(
        f"results/archives/scenarios/{name}/sample/giants.parquet"
        for name in ("no_offset", "synthetic_photometry", "published_table")
    ),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    server, _ = serve_sky(tmp_path_factory.mktemp("sky"), n_giants=60, n_tgas=1000)
    server.account = tuple(ACCOUNT.values())
    with server:
        yield server


@pytest.fixture(scope="module")
def done(site, tmp_path_factory):
    """A project that has been stopped by a failing service, and has then finished."""
    project = Project(tmp_path_factory.mktemp("a project"), **ACCOUNT)
    login = {"tap": {"login": True, "sky_pieces": 1}}
    config = (*archives_config(site), LIGHT, {"giants": login, "tgas": login})
    site.fault = Fault("html", "xmatch")
    message = project.run(*config, GIANTS, "--keep-going", check=False)
    assert re.search(r"CDS XMatch \(http.*Down for maintenance", message)
    assert not list(project.folder.glob("results/**/apass_matches*"))
    site.fault = None
    project.run(*config, *SAMPLES)
    return project, config


def test_the_sample_is_that_of_the_default_config(done):
    project, _ = done
    small = {"giants": {"simulation": {"n_giants": 60}}}
    project.run(small, "results/default/sample/giants.parquet")
    simulated = project.table("default/sample/giants.parquet")
    downloaded = project.table("archives/sample/giants.parquet")
    pd.testing.assert_frame_equal(downloaded, simulated, check_exact=True)
    assert len(downloaded) > 30 and downloaded["source_id"].min() > 2**53


def test_scenarios_repeat_no_request(done, site):
    project, _ = done
    assert len(site.queries) == len(set(site.queries)) == 7
    assert site.requests.count("file") == 3 and site.requests.count("vizier") == 1
    baseline = project.table("archives/sample/giants.parquet")
    published = project.table(
        "archives/scenarios/published_table/sample/giants.parquet"
    )
    pd.testing.assert_frame_equal(published, baseline[published.columns])
    shifted = project.table("archives/scenarios/no_offset/sample/giants.parquet")
    both = baseline.merge(shifted, on="source_id")
    assert (both["parallax_y"] - both["parallax_x"]).between(0.0108, 0.015).all()


def test_every_download_has_its_provenance(done):
    records = list(done[0].folder.glob("results/**/*.provenance.json"))
    assert len(records) == 8
    for path in records:
        record = json.loads(path.read_text())
        assert record["sha256"] == checksum(path.with_name(record["file"]))
        assert record["endpoint"].startswith("http://127.0.0.1")
        assert record["query"] and record["date"]
        if record["file"].endswith(".parquet"):
            assert record["rows"] == len(
                pd.read_parquet(path.with_name(record["file"]))
            )


def test_the_password_is_written_nowhere(done, site, tmp_path):
    project, config = done
    assert site.jobs and all(job.logged_in for job in site.jobs)
    mistaken = Project(tmp_path, **ACCOUNT | {"GAIA_PASSWORD": "wr0ng&h0rse"})
    shown = mistaken.run(*config, GIANTS, "--printshellcmds", "--verbose", check=False)
    assert "does not accept GAIA_USER and GAIA_PASSWORD" in shown
    assert "h0rse" not in shown
    files = [p for one in (project, mistaken) for p in one.folder.rglob("*")]
    assert not [p for p in files if p.is_file() and b"h0rse" in p.read_bytes()]


def test_a_touched_script_asks_for_nothing_again(done, site):
    """Its rule is run again, from the answers that were kept."""
    project, config = done
    before = len(site.requests)
    project.run(*config, *SAMPLES, "--forcerun", *downloads())
    assert site.requests[before:] == []


def test_irsa_gives_the_sample_of_the_map(done):
    project, config = done
    irsa = {"name": "irsa", "giants": {"extinction": "irsa"}}
    project.run(*config, irsa, "results/irsa/sample/giants.parquet")
    asked, mapped = (
        project.table(f"{n}/sample/giants.parquet") for n in ("irsa", "archives")
    )
    assert list(asked["source_id"]) == list(mapped["source_id"])
    # The map is coarse; the wrong one of IRSA's two scales would be 14% off.
    expected = pytest.approx(list(mapped["extinction"]), rel=0.01, abs=1e-4)
    assert list(asked["extinction"]) == expected


def test_users_files_stand_in_for_every_download(done, site):
    project, config = done
    project.table("archives/downloads/gaia.parquet").to_csv(
        project.folder / "gaia.csv", index=False
    )
    vizier_style = site.apass.rename(columns=lambda name: name.replace("pmag", "'mag"))
    vizier_style.to_csv(project.folder / "apass.tsv", sep="\t", index=False)
    maps = [f"data/sfd/SFD_dust_4096_{pole}.fits" for pole in ("sgp", "ngp")]
    files = {"gaia": "gaia.csv", "apass": "apass.tsv", "sfd": maps}
    before = len(site.requests)
    own = {"name": "own", "giants": {"files": files}}
    project.run(*config, own, "results/own/sample/giants.parquet")
    assert len(site.requests) == before
    pd.testing.assert_frame_equal(
        *(
            project.table(f"{name}/sample/giants.parquet")
            for name in ("own", "archives")
        )
    )


def test_users_files_stand_in_for_every_stage(done):
    project, config = done
    stages = ("parallaxes", "photometry", "reddening")
    for name in stages:
        table = project.table(f"archives/sample/{name}.parquet")
        table[::-1].to_csv(project.folder / f"{name}.csv", index=False)
    own = {
        "name": "stages",
        "scenarios": [],  # The shipped ones change the stages that are replaced here.
        "giants": {"files": {name: f"{name}.csv" for name in stages}},
    }
    target = "results/stages/sample/giants.parquet"
    assert jobs_in(project.run(*config, own, target)) == {"select_giants": 1}
    pd.testing.assert_frame_equal(
        project.table("stages/sample/giants.parquet")[::-1].reset_index(drop=True),
        project.table("archives/sample/giants.parquet"),
    )


def test_a_users_sample_needs_its_selection(done):
    project, _ = done
    giants = project.table("archives/sample/giants.parquet")
    giants.drop(columns="source_id").to_csv(project.folder / "mine.csv", index=False)
    mine = {"name": "mine", "giants": {"source": "table", "table": "mine.csv"}}
    mine |= {"galaxies": {"fields": []}, "tip": {"betas": [0.3]}}
    target = "results/mine/sample/giants.parquet"
    assert "giants.selection" in project.run(mine, target, check=False)
    project.run(mine, {"giants": {"selection": {"mag_range": [9, 11]}}}, target)
    kept = project.table("mine/sample/giants.parquet")
    assert list(kept["source_id"] - 1) == list(
        giants.index[giants["mag"].between(9, 11)]
    )
