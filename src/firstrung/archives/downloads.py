"""Checksummed downloads of whole files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from firstrung.archives.errors import ServiceError, TransientError
from firstrung.archives.provenance import checksum
from firstrung.archives.settings import Service
from firstrung.errors import InputError
from firstrung.files import PathLike

if TYPE_CHECKING:
    from firstrung.archives.client import Client


def data_folder() -> Path:
    """Where downloads land: the folder named by FIRSTRUNG_DATA, or `resources`."""
    return Path(os.environ.get("FIRSTRUNG_DATA") or "resources")


def fetch(url: str, sha256: str, path: PathLike, **patience: Any) -> Path:
    """Make sure that `path` holds the file at `url`, which has this checksum.

    A file in place causes no request and no write. One with another checksum is
    neither used nor overwritten. `patience` are settings of a `Service`.
    """
    path = Path(path)
    if path.exists():
        if (found := checksum(path)) != sha256:
            raise InputError(
                f"{path}: has sha256 {found}, not {sha256}. Move it away and run "
                f"again, or replace it with {url}"
            )
        return path

    from firstrung.archives.client import Client

    try:
        download(Client(Service(url=url, **patience)), url, f"sha256:{sha256}", path)
    except ServiceError as error:
        raise ServiceError(
            f"{error}. Download it by hand and save it as {path.resolve()}"
        ) from None
    return path


def download(client: "Client", url: str, known_hash: str | None, path: Path) -> None:
    """Write `path`, only if what arrives has any hash given, such as "md5:1f3a…"."""
    import pooch

    def stream(url: str, scratch: str, _: object) -> None:
        with (
            client.session.get(url, stream=True) as reply,
            Path(scratch).open("wb") as file,
        ):
            file.writelines(reply.raw.stream(2**20, decode_content=True))

    def attempt() -> None:
        try:
            pooch.retrieve(url, known_hash, path.name, path.parent, downloader=stream)
        except ValueError:
            raise TransientError("what arrived has the wrong checksum") from None
        except OSError as error:
            raise ServiceError(f"the file cannot be saved: {error}") from None

    client.persist(attempt)
