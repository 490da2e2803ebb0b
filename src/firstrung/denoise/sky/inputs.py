"""The tables of a sky, as far as they are known without being read."""

import glob
from collections.abc import Iterable
from pathlib import Path

from firstrung.errors import InputError
from firstrung.files import PathLike, check_distinct


def find_tables(patterns: Iterable[PathLike]) -> list[str]:
    """The files that are named, or that a pattern such as `GaiaSource_*` matches."""
    tables = []
    for pattern in map(str, patterns):
        matches = [pattern]
        if not Path(pattern).exists():
            matches = glob.glob(pattern, recursive=True)  # noqa: PTH207
        if not matches:
            raise InputError(f"{pattern}: no such file")
        tables += sorted(matches)
    if not tables:
        raise InputError("no table was given")
    for table in tables:
        if not Path(table).is_file():
            hint = "; name the tables in it" * Path(table).is_dir()
            raise InputError(f"{table}: is not a regular file{hint}")
    check_distinct(tables)
    return tables


def stamp(table: str) -> tuple[str, int, int]:
    """Tells when a table has changed. A checksum would read a terabyte twice."""
    status = Path(table).stat()
    return table, status.st_size, status.st_mtime_ns


def batches(tables: Iterable[str], most_bytes: float) -> list[list[str]]:
    """Runs of tables of up to `most_bytes` in all, or of one that is larger."""
    found: list[list[str]] = []
    total = most_bytes
    for table, size, _ in map(stamp, tables):
        if not found or total + size > most_bytes:
            found.append([])
            total = 0
        found[-1].append(table)
        total += size
    return found
