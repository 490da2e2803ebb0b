"""Telling a file's format from its content, whatever its name."""

import gzip
import re
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from firstrung.errors import InputError
from firstrung.tables.layout import HEAD_BYTES
from firstrung.tables.parquet import open_parquet
from firstrung.tables.source import MAX_COLUMNS, MAX_UNSTREAMED_BYTES, Source
from firstrung.tables.text import open_text

_ASTRONOMICAL = {
    "votable": rb"\A\s*<(?s:.{0,4000}?)VOTABLE",
    "ecsv": rb"\A# %ECSV",
    "cds": rb"(?im)^Byte-by-byte Description",
    "ipac": rb"\A(?:\\.*\n|\s*\n)*\|.*\|\s*\n\|[ -]*(?:char|int|long|doub|real|float)",
}
_REFUSED = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "is a spreadsheet or a zip file; save it as CSV",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text; save it as UTF-8",
    rb"(?i)\s*<(!doctype html|html)": "is a web page, not a table",
    rb"version https://git-lfs": "is a Git LFS pointer; fetch the file itself",
    rb"(?s).{0,4000}?\x00": "is not a table in a known format: text, ECSV, FITS, "
    "VOTable, Parquet or CDS, plain or gzipped",
}


def open_file(path: Path) -> Source:
    if not path.is_file():
        raise InputError("is not a regular file" if path.exists() else "no such file")
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    opener: Any = partial(gzip.open if zipped else open, path, "rb")
    with opener() as file:
        head = file.read(HEAD_BYTES)
        file.seek(0)
        if head.startswith(b"PAR1"):
            content = pa.py_buffer(file.read(MAX_UNSTREAMED_BYTES)) if zipped else path
            source = open_parquet(content)
        elif head.startswith(b"SIMPLE  ="):
            from firstrung.tables.fits import open_fits

            source = open_fits(opener)
        else:
            source = _described(file, head) or open_text(opener, head)
    if len(source.names) > MAX_COLUMNS:
        raise InputError(f"has over {MAX_COLUMNS:,} columns, the limit")
    return source


def _described(file: IO[bytes], head: bytes) -> Source | None:
    """The table, if it is in a text format that describes its own columns."""
    head = head[: 2**16].removeprefix(b"\xef\xbb\xbf")
    for pattern, reason in _REFUSED.items():
        if re.match(pattern, head):
            raise InputError(reason)
    for kind, pattern in _ASTRONOMICAL.items():
        if re.search(pattern, head):
            from firstrung.tables.astronomical import open_astronomical

            return open_astronomical(file, kind)
    return None
