import pytest
from loopback import Archives, tgas_tables

from firstrung.archives.pieces import Pieces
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


@pytest.fixture
def pieces(tmp_path):
    return Pieces(tmp_path / "cache")


@pytest.fixture
def impatient():
    """The settings of a client that gives up soon if the server is to keep silent."""
    return lambda how=None: {
        "attempts": 2,
        "pause": 0,
        "timeout": 0.5 if how == "time-out" else 30,
    }
