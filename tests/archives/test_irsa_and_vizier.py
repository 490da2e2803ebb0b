import numpy as np
import pytest
from loopback import FAULTS, Fault

from firstrung.archives.errors import ServiceError
from firstrung.archives.irsa import Irsa
from firstrung.archives.vizier import Vizier


@pytest.fixture
def look_up(server, impatient, sky, tmp_path):
    def run(count):
        patience = impatient(server.fault and server.fault.how)
        service = Irsa("IRSA", f"{server.url}/irsa", **patience)
        stars = sky.sky[:count]
        return service.look_up(stars.ra, stars.dec, tmp_path / "irsa.sqlite")[0]

    return run


@pytest.mark.parametrize("how", FAULTS)
def test_irsa_resumes_after_a_failure(server, look_up, sky, how):
    server.fault = Fault(how, "irsa", after=3)
    with pytest.raises(ServiceError, match="IRSA"):
        look_up(5)
    assert len(server.requests) == (4 if how == "403" else 5)
    server.fault, server.requests = None, []
    # On the SFD scale: the recalibrated values beside them are 14% less.
    assert look_up(5) == pytest.approx(sky.sky.reddening[:5], abs=6e-5)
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
def test_vizier_gives_the_whole_table_or_an_error(server, impatient, pieces, sky, how):
    server.fault = Fault(how, "vizier")
    with pytest.raises(ServiceError, match="VizieR"):
        Vizier("VizieR", f"{server.url}/vizier", rows=80, **impatient(how)).download(
            pieces
        )
    assert len(server.requests) <= 2 and not list(pieces.folder.glob("*"))
    server.fault, server.requests = None, []
    service = Vizier("VizieR", f"{server.url}/vizier", rows=80)
    for _ in range(2):
        assert list(service.download(pieces).source_id) == list(sky.gaia.source_id[:80])
    assert len(server.requests) == 1
