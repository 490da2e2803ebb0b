import hashlib

import pytest
from loopback import FAULTS, Fault

from firstrung.archives.datasets import DATASETS
from firstrung.archives.downloads import fetch
from firstrung.archives.dust_maps import BAYESTAR, SFD, DataverseClient
from firstrung.archives.errors import ServiceError
from firstrung.archives.provenance import checksum
from firstrung.archives.settings import Dataverse
from firstrung.errors import InputError
from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.sfd import write_sfd

CONTENT = b"some stars\n" * 100
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    write_sfd([folder / part.path for part in SFD], pixels=64)
    write_bayestar(folder / BAYESTAR.path, nside=2)
    return {path.name: path.read_bytes() for path in folder.glob("*/*")}


@pytest.fixture
def host(server, maps):
    server.files = {"stars.csv": CONTENT, **maps}
    return server


def test_a_file_is_fetched_once(host, tmp_path):
    for _ in range(2):
        path = fetch(f"{host.url}/stars.csv", SHA256, tmp_path / "new/stars.csv")
        assert path.read_bytes() == CONTENT
    assert host.requests == ["file"]


def test_a_wrong_file_in_place_is_neither_used_nor_lost(host, tmp_path):
    (path := tmp_path / "stars.csv").write_text("mine")
    with pytest.raises(InputError, match=r"stars.csv: has sha256"):
        fetch(f"{host.url}/stars.csv", SHA256, path)
    assert path.read_text() == "mine" and not host.requests


@pytest.mark.parametrize("how", FAULTS)
def test_a_bad_file_says_what_to_do(host, impatient, tmp_path, how):
    host.fault, path = Fault(how, "file"), tmp_path / "stars.csv"
    with pytest.raises(ServiceError, match=f"{host.url}.*by hand.*{path}"):
        fetch(sha256=SHA256, path=path, **impatient("/stars.csv"))
    assert not list(tmp_path.iterdir())
    assert len(host.requests) == (1 if how == "403" else 2)


@pytest.mark.parametrize("dust_map", [*SFD, BAYESTAR])
def test_a_map_is_fetched_once(host, maps, tmp_path, dust_map):
    for _ in range(2):
        path = DataverseClient(Dataverse(host.url)).fetch(dust_map, tmp_path)
        assert path.read_bytes() == maps[path.name]
    assert host.requests == ["listing", "file"]


@pytest.mark.parametrize("stage", ["listing", "file"])
@pytest.mark.parametrize("how", FAULTS)
def test_a_refused_map_says_which_file_to_put_where(
    host, impatient, tmp_path, how, stage
):
    host.fault = Fault(how, stage)
    with pytest.raises(ServiceError, match=r"^Dataverse") as failure:
        DataverseClient(Dataverse(**impatient())).fetch(BAYESTAR, tmp_path)
    assert f"10.7910/DVN/40C44C and save it as {tmp_path / BAYESTAR.path}" in str(
        failure.value
    )
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("dust_map", [SFD[0], BAYESTAR])
@pytest.mark.parametrize("share", [0, 0.9])
def test_a_partial_map_in_place_is_refused(host, maps, tmp_path, dust_map, share):
    path = tmp_path / dust_map.path
    path.parent.mkdir()
    path.write_bytes(maps[path.name][: int(share * len(maps[path.name]))])
    with pytest.raises(InputError, match=r"not the whole map.*save it as"):
        DataverseClient(Dataverse(host.url)).fetch(dust_map, tmp_path)
    assert not host.requests


def test_real_maps_are_accepted(data):
    BAYESTAR.open(data / "dust/bayestar15_mini.h5")
    assert SFD[0].open(data / "dust/SFD_dust_4096_ngp_cutout.fits") > 0


def test_the_published_files_have_their_checksums(data):
    present = [name for name in DATASETS if (data / name).exists()]
    assert present
    assert all(checksum(data / name) == DATASETS[name].sha256 for name in present)
