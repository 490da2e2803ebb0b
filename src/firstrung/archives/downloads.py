"""Checksummed downloads of whole files."""

import os
from pathlib import Path

from firstrung.archives.errors import ServiceError
from firstrung.archives.provenance import checksum
from firstrung.errors import InputError
from firstrung.files import PathLike


def data_folder() -> Path:
    """Where downloads land: the folder named by FIRSTRUNG_DATA, or `resources`."""
    return Path(os.environ.get("FIRSTRUNG_DATA") or "resources")


def fetch(
    url: str,
    expected: str,
    path: PathLike,
    *,
    algorithm: str = "sha256",
    attempts: int = 3,
    timeout: float = 60,
) -> Path:
    """Make sure that `path` holds the file at `url`, whose checksum is `expected`.

    A file in place causes no request and no write. One with another checksum is
    neither used nor overwritten.
    """
    path = Path(path)
    if path.exists():
        if (found := checksum(path, algorithm)) != expected:
            raise InputError(
                f"{path}: has {algorithm} {found}, not {expected}. Move it away and "
                f"run again, or replace it with {url}"
            )
        return path

    import pooch.core

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        pooch.core.stream_download(
            url,
            path,
            f"{algorithm}:{expected}",
            pooch.HTTPDownloader(timeout=timeout, chunk_size=2**20),
            retry_if_failed=attempts - 1,
        )
    except (OSError, ValueError) as error:  # requests raises kinds of OSError.
        cause = "wrong checksum" if "hash of downloaded" in str(error) else error
        raise ServiceError(
            f"{url}: the download failed ({cause}). Download it by hand and save it "
            f"as {path.resolve()}"
        ) from error
    return path
