"""What commit 75ff6cf stored of its downloads from the stand-ins: see `released/`."""

import json
import shutil
from pathlib import Path

import pytest

from firstrung.archives.adql import GiantQuery, TgasTables
from firstrung.archives.criteria import Match
from firstrung.archives.irsa import IrsaClient
from firstrung.archives.provenance import read_provenance
from firstrung.archives.settings import Irsa, Tap, Vizier, Xmatch
from firstrung.archives.tap import TapClient
from firstrung.archives.vizier import VizierClient
from firstrung.archives.xmatch import XmatchClient
from firstrung.errors import InputError

RELEASED = Path(__file__).with_name("released")
RECORDS = sorted(RELEASED.glob("*.provenance.json"))


def test_no_answer_is_asked_for_again(cache, monkeypatch):
    monkeypatch.setattr("requests.Session.send", lambda *_, **__: pytest.fail("asked"))
    shutil.copytree(RELEASED / "queries", cache)
    records = {path.name.split(".")[0]: read_provenance(path) for path in RECORDS}
    url = {name: record.endpoint for name, record in records.items()}
    tap = TapClient(Tap(url["gaia"]))
    gaia = tap.download(GiantQuery().astrometry())
    downloads = {
        "gaia": gaia,
        "synthetic": tap.download(GiantQuery().synthetic_photometry()),
        "tgas": tap.download(TgasTables().joined()),
        "xmatch": XmatchClient(Xmatch(url["xmatch"])).download(gaia.table, Match()),
        "irsa": IrsaClient(Irsa(url["irsa"])).download(gaia.table),
        "vizier": VizierClient(Vizier(url["vizier"], rows=3)).download(),
    }
    for name, download in downloads.items():
        assert download.query == records[name].query
        assert len(download.table) == records[name].rows > 0


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.name)
def test_a_record_opens_whole(path, tmp_path):
    stored = json.loads(path.read_text())
    read = read_provenance(path).model_dump(exclude_unset=True)
    assert stored == {"format": "firstrung provenance", "format_version": 1, **read}
    del stored["sha256"]
    (tmp_path / "p.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=r"p\.json: sha256: Field required"):
        read_provenance(tmp_path / "p.json")
