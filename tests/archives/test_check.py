"""`firstrung check`, with a config that names only loopback servers."""

import json

import pytest
from archive_runs import ACCOUNT, archives_config, check_stays_here, serve_sky
from loopback import Archives, Fault, Quota
from snakemake.utils import update_config

from firstrung.archives import datasets


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    server, _ = serve_sky(tmp_path_factory.mktemp("sky"), n_giants=15, n_tgas=100)
    server.quota, server.account = Quota(), tuple(ACCOUNT.values())
    with server:
        yield server


@pytest.fixture
def site(served):
    served.fault, served.requests = None, []
    return served


@pytest.fixture
def check(site, cache, tmp_path, monkeypatch, run_firstrung):
    monkeypatch.chdir(tmp_path)

    def run(**overrides):
        config = {}
        for part in (*archives_config(site), {"galaxies": {"fields": []}}, overrides):
            update_config(config, part)
        check_stays_here(config, tmp_path / "data")
        (tmp_path / "mine.json").write_text(json.dumps(config))
        return run_firstrung("check", "mine.json")

    return run


def test_each_service_is_asked_once_and_nothing_is_kept(check, site, tmp_path):
    status, out, _ = check()
    assert status == 0 and out.count("ok ") == 8 and "anonymous" in out
    asked = {kind: site.requests.count(kind) for kind in ("top", "xmatch", "vizier")}
    assert asked == {"top": 3, "xmatch": 1, "vizier": 1}
    assert [path.name for path in tmp_path.iterdir()] == ["mine.json"]


@pytest.mark.parametrize(
    ("kind", "how", "lacking"),
    [
        ("submit", "html", "Gaia astrometry"),
        ("xmatch", "403", "vizier:II/336/apass9"),
        ("vizier", "empty", "J/ApJ/939/96"),
        ("irsa", "503", "IRSA reddening"),
        ("listing", "202", "bayestar/bayestar2015.h5"),
        ("file", "html", "bayestar/bayestar2015.h5"),
    ],
)
def test_a_failing_service_is_named(check, site, kind, how, lacking):
    site.fault = Fault(how, kind)
    status, out, error = check(giants={"extinction": "irsa"})
    assert status == 1 and f"FAILED {lacking}: " in out and lacking in error
    assert out.count("FAILED") == (3 if kind == "submit" else 1)


def test_a_silent_service_is_abandoned(check, site, monkeypatch):
    monkeypatch.setattr("firstrung.commands.check._SECONDS", 0.2)
    site.fault = Fault("time-out", "vizier")
    status, out, _ = check(
        giants={"source": "li2022"}, tgas={"source": "none"}, scenarios=[]
    )
    assert status == 1 and "no answer in 0.2 s" in out


def test_a_column_that_the_archive_lacks(check):
    status, out, _ = check(giants={"query": {"columns": {"ruwe": "absent"}}})
    assert status == 1 and out.count("FAILED") == 1 and "g.absent" in out


def test_mirrors_are_enough(check, site):
    with Archives() as down:
        down.fault = Fault("html", "any")
        tap = {"url": f"{down.url}/tap", "mirrors": [f"{site.url}/tap"]}
        dataverse = {"url": down.url, "sfd_mirrors": [f"{site.url}/maps/"]}
        status, out, _ = check(giants={"tap": tap, "dataverse": dataverse})
    assert status == 0 and out.count("down ") == 4


@pytest.mark.parametrize("wrong", ["", "x"])
def test_the_login_is_tried_once(check, site, monkeypatch, wrong):
    for name, value in ACCOUNT.items():
        monkeypatch.setenv(name, value + wrong)
    login = {"tap": {"login": True, "mirrors": [f"{site.url}/tap"]}}
    status, out, error = check(giants=login, tgas=login)
    assert site.requests.count("login") == 1 and "h0rse" not in out + error
    assert status == len(wrong)
    assert out.count("does not accept" if wrong else "with a login") == 3


def test_files_in_place_are_opened_and_not_asked_for(check, site, tmp_path):
    path = tmp_path / "data/bayestar/bayestar2015.h5"
    path.parent.mkdir(parents=True)
    path.write_bytes(site.files[path.name])
    assert "bayestar2015.h5: in place" in check()[1]
    assert site.requests.count("listing") == 2
    path.write_bytes(b"half")
    status, out, _ = check()
    assert status == 1 and "is not the whole map" in out


def test_a_published_file_is_looked_for_at_its_host(check, site, monkeypatch, tmp_path):
    name = datasets.LI2023_GIANTS
    (tmp_path / "data/giants").mkdir(parents=True)
    for file, status in (("bayestar2015.h5", 0), ("absent", 1)):
        here = datasets.Dataset(f"{site.url}/{file}", "", "")
        monkeypatch.setitem(datasets.DATASETS, name, here)
        assert check(giants={"source": "li2023"}, scenarios=[])[0] == status


def test_the_default_config_and_a_bad_one(run_firstrung, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_firstrung("check") == (0, "A run needs no service.\n", "")
    (tmp_path / "bad.yaml").write_text("giants: [")
    for name in ("bad.yaml", "absent.yaml"):
        status, _, error = run_firstrung("check", name)
        assert status == 1 and name in error and error.count("\n") == 1
