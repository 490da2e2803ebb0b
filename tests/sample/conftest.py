import pytest

from firstrung.simulate.sfd import write_sfd


@pytest.fixture(scope="session")
def maps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sfd")
    paths = [folder / f"SFD_dust_4096_{pole}.fits" for pole in ("ngp", "sgp")]
    write_sfd(paths)
    return paths
