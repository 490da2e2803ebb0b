"""The record kept beside every download: what was asked, where, when, and what came."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from firstrung.errors import InputError
from firstrung.files import PathLike, read_json, write_json
from firstrung.settings import Section

FORMAT, VERSION = "firstrung provenance", 1


class Provenance(Section):
    """A table that came in pieces has the last one's `date`, and a `first_date`."""

    file: str
    endpoint: str
    query: Any = None
    date: str
    rows: int | None = None
    bytes: int
    sha256: str
    first_date: str | None = None
    credit: str | None = None


def checksum(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def date_written(path: PathLike) -> str:
    """When a file was last written, in UTC: for a download, when it arrived."""
    moment = datetime.fromtimestamp(Path(path).stat().st_mtime, UTC)
    return moment.isoformat(timespec="seconds")


def write_provenance(file: PathLike, path: PathLike, **origin: Any) -> None:
    """Write to `path` the `Provenance` of the downloaded `file`, given its `origin`."""
    size = Path(file).stat().st_size
    record = Provenance(
        file=Path(file).name, bytes=size, sha256=checksum(file), **origin
    )
    write_json({"format": FORMAT, "format_version": VERSION, **dict(record)}, path)


def read_provenance(path: PathLike) -> Provenance:
    record = read_json(path, FORMAT, VERSION)
    del record["format"], record["format_version"]
    try:
        return Provenance(**record)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
