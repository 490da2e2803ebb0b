"""The record kept beside every download: what was asked, where, when, and what came."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from firstrung.files import PathLike, write_json

FORMAT, VERSION = "firstrung provenance", 1


def checksum(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def date_written(path: PathLike) -> str:
    """When a file was last written, in UTC: for a download, when it arrived."""
    moment = datetime.fromtimestamp(Path(path).stat().st_mtime, UTC)
    return moment.isoformat(timespec="seconds")


def write_provenance(
    file: PathLike,
    path: PathLike,
    *,
    endpoint: str,
    date: str | None,
    query: Any = None,
    rows: int | None = None,
    **details: Any,
) -> None:
    """Write to `path` the record of the downloaded `file`."""
    record = {
        "format": FORMAT,
        "format_version": VERSION,
        "file": Path(file).name,
        "endpoint": endpoint,
        "query": query,
        "date": date,
        "rows": rows,
        "bytes": Path(file).stat().st_size,
        "sha256": checksum(file),
    }
    write_json(record | details, path)
