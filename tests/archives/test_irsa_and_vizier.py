import numpy as np
import pytest
from loopback import FAULTS, Fault

from firstrung.archives.errors import ServiceError
from firstrung.archives.irsa import IrsaClient
from firstrung.archives.settings import Irsa, Vizier
from firstrung.archives.vizier import VizierClient


@pytest.fixture
def look_up(impatient, sky):
    def run(count):
        client = IrsaClient(Irsa(**impatient("/irsa")))
        return client.download(sky.sky[:count].assign(parallax=0.2)).table["reddening"]

    return run


@pytest.mark.parametrize("how", FAULTS)
def test_irsa_resumes_after_a_failure(server, look_up, sky, how):
    server.fault = Fault(how, "irsa", after=3)
    with pytest.raises(ServiceError, match="IRSA"):
        look_up(5)
    assert len(server.requests) == (4 if how == "403" else 5)
    server.fault, server.requests = None, []
    # On the SFD scale: the recalibrated values beside them are 14% less.
    assert list(look_up(5)) == pytest.approx(sky.sky.reddening[:5], abs=6e-5)
    assert len(server.requests) == 2


def test_a_position_without_data_is_nan_and_is_asked_again(server, look_up, sky):
    server.no_dust = lambda ra, dec: abs(ra - sky.sky.ra[2]) < 1e-6
    assert list(np.flatnonzero(np.isnan(look_up(60)))) == [2]
    server.no_dust, server.requests = lambda ra, dec: False, []
    assert np.isfinite(look_up(60)).all() and len(server.requests) == 1


@pytest.mark.parametrize("count", [10, 150])
def test_irsa_without_any_data_is_an_error(server, look_up, count):
    server.no_dust = lambda ra, dec: True
    with pytest.raises(ServiceError, match="IRSA"):
        look_up(count)
    assert len(server.requests) == min(count, 100)


@pytest.mark.parametrize("how", ["flagged", "flagged and whole", "short", *FAULTS])
def test_vizier_gives_the_whole_table_or_an_error(server, impatient, cache, sky, how):
    def download():
        return VizierClient(Vizier(rows=80, **impatient("/vizier"))).download().table

    server.fault = Fault(how, "vizier")
    with pytest.raises(ServiceError, match="VizieR"):
        download()
    assert len(server.requests) <= 2 and not list(cache.glob("*"))
    server.fault, server.requests = None, []
    for _ in range(2):
        assert list(download().source_id) == list(sky.gaia.source_id[:80])
    assert len(server.requests) == 1
