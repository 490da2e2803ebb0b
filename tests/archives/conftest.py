from importlib.metadata import version

import pytest
from loopback import Archives, tgas_tables

from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.tgas import draw_tgas


@pytest.fixture(scope="session")
def sky():
    return simulate_catalogues(15, seed=3)


@pytest.fixture(scope="session")
def tgas_rows():
    return draw_tgas(300)


@pytest.fixture
def server(sky, tgas_rows):
    tables = {
        "gaiaedr3.gaia_source": sky.gaia,
        "gaiadr3.synthetic_photometry_gspc": sky.synthetic,
        **tgas_tables(tgas_rows),
    }
    with Archives(tables, apass=sky.apass, vizier=sky.gaia[:80]) as archives:
        yield archives
    assert archives.agents <= {f"firstrung/{version('firstrung')}"}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The folder in which the clients keep their pieces. They have no login."""
    for name in ("GAIA_USER", "GAIA_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("FIRSTRUNG_DATA", str(tmp_path / "data"))
    return tmp_path / "data/queries"


@pytest.fixture
def impatient(server, cache):
    """The settings of a client that gives up soon if the server is to keep silent."""

    def settings(path=""):
        silent = server.fault and server.fault.how == "time-out"
        patience = {"attempts": 2, "pause": 0, "timeout": 0.5 if silent else 30}
        return {"url": server.url + path, **patience}

    return settings
