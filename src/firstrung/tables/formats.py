"""Telling a format: an input's from its content, and an output's from its name."""

import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa

from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.tables.layout import HEAD_BYTES, find_layout
from firstrung.tables.parquet import open_parquet
from firstrung.tables.source import MAX_UNSTREAMED_BYTES, Source
from firstrung.tables.text import Opener, open_text

FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".fits": "fits",
    ".fit": "fits",
    ".csv": "csv",
    ".csv.gz": "csv",
    ".tsv": "tsv",
    ".tsv.gz": "tsv",
    ".ecsv": "ecsv",
    ".vot": "votable",
    ".xml": "votable",
}
_ASTRONOMICAL = {
    "votable": rb"\A\s*<(?s:.{0,4000}?)VOTABLE",
    "json": rb'\A\s*(\[\s*)?\{\s*"',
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


def output_format(path: PathLike) -> str:
    for suffix, kind in FORMATS.items():
        if Path(path).name.lower().endswith(suffix):
            return kind
    raise InputError(f"{path}: the name must end in one of {' '.join(FORMATS)}")


def open_file(path: Path) -> Source:
    """Astropy is imported only for the formats that need it."""
    if not path.is_file():
        raise InputError("is not a regular file" if path.exists() else "no such file")
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    opener = partial(pa.input_stream, path, "gzip" if zipped else None)
    head = opener().read(HEAD_BYTES)
    if head.startswith(b"PAR1"):
        return open_parquet(_Unzipped(opener) if zipped else path)
    if head.startswith(b"SIMPLE  ="):
        from firstrung.tables.fits import open_fits

        return open_fits(_Unzipped(opener) if zipped else path)
    top = head[: 2**16].removeprefix(b"\xef\xbb\xbf")
    if top.startswith(b"# %ECSV"):
        from firstrung.tables.ecsv import open_ecsv

        return open_ecsv(opener, head)
    for pattern, reason in _REFUSED.items():
        if re.match(pattern, top):
            raise InputError(reason)
    for kind, pattern in _ASTRONOMICAL.items():
        if re.search(pattern, top):
            from firstrung.tables.astronomical import open_astronomical

            return open_astronomical(_content(opener, kind), kind)
    return open_text(opener, find_layout(head))


def _content(opener: Opener, kind: str) -> bytes:
    content = bytearray()
    for block in iter(partial(opener().read, 2**24), b""):
        content += block
        if len(content) > MAX_UNSTREAMED_BYTES:
            raise InputError(
                f"is over {MAX_UNSTREAMED_BYTES / 1e9:g} GB, the limit for {kind}; use "
                "Parquet, FITS or CSV"
            )
    return bytes(content)


class _Unzipped:
    """The path of a temporary copy, for the formats that are not read in order."""

    def __init__(self, opener: Opener) -> None:
        self.file = tempfile.NamedTemporaryFile()  # noqa: SIM115  It goes with this.
        shutil.copyfileobj(opener(), self.file)
        self.file.flush()

    def __fspath__(self) -> str:
        return self.file.name
