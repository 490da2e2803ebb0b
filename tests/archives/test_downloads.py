import hashlib

import h5py
import numpy as np
import pytest
import requests
from loopback import FAULTS, Archives, Fault

from firstrung.archives.bayestar_edition import unlike_2015
from firstrung.archives.datasets import DATASETS
from firstrung.archives.downloads import fetch
from firstrung.archives.dust_maps import BAYESTAR, SFD, DataverseClient
from firstrung.archives.errors import ServiceError
from firstrung.archives.provenance import checksum, read_provenance
from firstrung.archives.settings import SDSS, Dataverse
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


def test_the_dataverse_refuses_a_client_without_a_name():
    with Archives() as host:
        url = f"{host.url}/api/datasets/:persistentId"
        assert requests.get(url).status_code == 403
        assert DataverseClient(Dataverse(host.url)).session.get(url).ok


def test_only_harvards_dataverse_has_a_mirror_by_default(host):
    assert Dataverse().sfd_folders == (SDSS,)
    assert (
        Dataverse(host.url).sfd_folders == Dataverse(sfd_mirrors=[]).sfd_folders == ()
    )


@pytest.mark.parametrize("how", ["202", "403"])
def test_sfd_falls_back_on_its_mirror(host, maps, impatient, tmp_path, how):
    host.fault, mirror = Fault(how, "listing"), f"{host.url}/maps/"
    client = DataverseClient(Dataverse(**impatient(), sfd_mirrors=[mirror]))
    link, record = tmp_path / "north.fits", tmp_path / "north.json"
    for _ in range(2):  # The second time, the file is in place.
        client.link(SFD[0], link, record)
        assert read_provenance(record).endpoint == mirror
    assert link.read_bytes() == maps[link.resolve().name]
    assert host.requests.count("file") == 1
    with pytest.raises(ServiceError, match=r"^Dataverse"):
        client.fetch(BAYESTAR, tmp_path)
    with link.open("ab") as file:
        file.write(bytes(2880))
    client.link(SFD[0], link, record)
    assert "in place" in read_provenance(record).endpoint


@pytest.mark.parametrize("how", ["html", "empty", "cut off", "hung up", "403"])
def test_a_mirror_that_fails_too_leaves_nothing(host, impatient, tmp_path, how):
    host.fault = Fault(how, "file")
    service = Dataverse(**impatient(), sfd_mirrors=[f"{host.url}/maps"])
    with pytest.raises(ServiceError, match=r"^Dataverse.*/maps\).*save it as"):
        DataverseClient(service).fetch(SFD[0], tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("shape", "difference"),
    [
        ((2_437_292, 20, 31), ""),
        ((2_437_292, 5, 31), ""),
        ((8, 20, 31), ""),
        ((3_420_905, 18, 31), "the map of 2017"),
        ((4_214_070, 5, 120), "the map of 2019"),
        ((8, 18, 31), "18 samples"),
        ((8, 5, 31), "5 samples"),
        ((8, 20, 120), "120 distance bins"),
        ((3_000_000, 20, 31), "3,000,000 pixels"),
    ],
)
def test_a_bayestar_map_is_told_by_its_pixels_and_samples(
    host, tmp_path, shape, difference
):
    (path := tmp_path / BAYESTAR.path).parent.mkdir()
    with h5py.File(path, "w") as file:
        file.create_dataset("samples", shape, "f4")  # Unwritten, it takes no room.
        pixels = file.create_dataset("pixel_info", shape[:1], "u8")
        pixels.attrs["DM_bin_edges"] = np.linspace(4, 19, shape[2])
        assert bool(unlike_2015(file)) == bool(difference)
    if difference:
        with pytest.raises(InputError, match=difference):
            DataverseClient(Dataverse(host.url)).fetch(BAYESTAR, tmp_path)


def test_real_maps_are_accepted(data):
    BAYESTAR.open(data / "dust/bayestar15_mini.h5")
    assert SFD[0].open(data / "dust/SFD_dust_4096_ngp_cutout.fits") > 0


def test_the_published_files_have_their_checksums(data):
    present = [name for name in DATASETS if (data / name).exists()]
    assert present
    assert all(checksum(data / name) == DATASETS[name].sha256 for name in present)
