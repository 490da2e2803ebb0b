"""FITS binary tables, read and written a piece at a time."""

import json
import tempfile
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.io import fits
from astropy.table import Table

from firstrung.errors import InputError
from firstrung.tables.astronomical import ATTRS_KEY, from_astropy, to_arrow, to_masked
from firstrung.tables.source import Pieces, Source

PIECE_BYTES = 2**23
_RECORD = 2880
_ASCII_UNITS = str.maketrans({"µ": "u", "μ": "u", "°": "deg"})
_NULL = np.iinfo(np.int64).min


def open_fits(opener: Callable[[], IO[bytes]]) -> Source:
    """The file's first table."""
    with (
        warnings.catch_warnings(action="ignore"),
        opener() as file,
        fits.open(file, memmap=False) as parts,
    ):
        kinds = (fits.BinTableHDU, fits.TableHDU)
        part = next((part for part in parts if isinstance(part, kinds)), None)
        if part is None:
            raise InputError("is a FITS file with no table")
        if isinstance(part, fits.TableHDU) or part.header["PCOUNT"]:
            return _converted(part)  # Its rows do not stand on their own.
        header, start = part.header.copy(), part.fileinfo()["datLoc"]
        layout = part.columns.dtype.newbyteorder(">")
        # Numbers and text that are stored as they are need no help from astropy.
        plain = {
            column.name: column.null
            for column in part.columns
            if column.format.format in "BIJKEDA"
            and column.bscale in (None, 1)
            and column.bzero in (None, 0)
        }
    width, rows = header["NAXIS1"], header["NAXIS2"]

    def decode(content: bytes, columns: Sequence[str] | None = None) -> Source:
        own = header.copy()
        own["NAXIS2"] = len(content) // width
        padding = bytes(-len(content) % _RECORD)
        whole = b"".join([own.tostring().encode(), content, padding])
        return _converted(fits.BinTableHDU.fromstring(whole, uint=True), columns)

    def to_table(content: bytes, columns: Sequence[str]) -> pa.Table:
        records = np.frombuffer(content, layout)
        arrays = {n: to_arrow(records[n], plain[n]) for n in columns if n in plain}
        if coded := [name for name in columns if name not in plain]:
            table = next(decode(content, coded).pieces(coded))
            arrays |= zip(coded, table.columns, strict=True)
        return pa.table([arrays[name] for name in columns], names=columns)

    def pieces(columns: Sequence[str]) -> Pieces:
        step = max(1, PIECE_BYTES // width)
        with opener() as file:
            file.seek(start)
            for first in range(0, max(rows, 1), step):
                size = min(step, rows - first) * width
                if len(content := file.read(size)) < size:
                    last = first + len(content) // width
                    raise InputError(f"is cut off after row {last} of {rows}")
                yield to_table(content, columns)

    empty = decode(b"")
    return Source(empty.names, pieces, empty.attrs, rows)


def write_fits(tables: Iterable[pa.Table], attrs: dict[str, Any], path: Path) -> None:
    """The header needs the row count and the longest texts, so rows are spooled."""
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        widths: dict[str, int] = {}
        gaps: set[str] = set()
        rows, writer = 0, None
        for table in tables:
            table = pa.table(list(map(_storable, table.columns)), table.column_names)
            writer = writer or pa.ipc.new_stream(spool, table.schema)
            writer.write_table(table, max_chunksize=2**16)
            rows += len(table)
            for name, column in zip(table.column_names, table.columns, strict=True):
                if column.type == pa.binary():
                    longest = pc.max(pc.binary_length(column)).as_py() or 1
                    widths[name] = max(longest, widths.get(name, 1))
                elif column.null_count and pa.types.is_integer(column.type):
                    gaps.add(name)
        assert writer
        writer.close()
        spool.seek(0)
        reader = pa.ipc.open_stream(spool)
        layout = _row_layout(reader.schema, widths, gaps)
        with path.open("wb") as file:
            file.write(fits.PrimaryHDU().header.tostring().encode())
            file.write(_header(layout, rows, gaps, attrs).tostring().encode())
            for batch in reader:
                file.write(_encode(batch, layout).data)
            file.write(bytes(-file.tell() % _RECORD))


def _converted(part: Any, columns: Sequence[str] | None = None) -> Source:
    with warnings.catch_warnings(action="ignore"):
        table = Table.read(part, unit_parse_strict="silent", mask_invalid=False)
        if columns is not None:
            table.keep_columns(columns)
        return from_astropy(table)


def _storable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As one of the types that FITS has."""
    kind = column.type
    if pa.types.is_integer(kind) and kind not in ("int16", "int32", "uint8"):
        return column.cast(pa.int64())
    if pa.types.is_integer(kind) or pa.types.is_fixed_size_list(kind):
        return column
    if kind in ("float32", "float64", "bool"):
        return column
    return column.cast(pa.string()).cast(pa.binary())


def _row_layout(schema: pa.Schema, widths: dict[str, int], gaps: set[str]) -> np.dtype:
    fields: list[Any] = []
    for name, column in zip(schema.names, schema.empty_table().columns, strict=True):
        if name in widths:
            fields.append((name, f"S{widths[name]}"))
        else:
            empty = to_masked(column)
            kind = ">i8" if name in gaps else empty.dtype.newbyteorder(">")
            fields.append((name, kind, empty.shape[1:]))
    return np.dtype(fields)


def _header(
    layout: np.dtype, rows: int, gaps: set[str], attrs: dict[str, Any]
) -> fits.Header:
    attrs = dict(attrs)
    units = attrs.pop("units", {})
    with warnings.catch_warnings(action="ignore"):  # Users' names stay as they are.
        header = fits.BinTableHDU(np.zeros(0, layout)).header
    header["NAXIS2"] = rows
    for number, name in enumerate(layout.names or (), start=1):
        if name in gaps:
            header[f"TNULL{number}"] = _NULL
        if name in units:
            header[f"TUNIT{number}"] = units[name].translate(_ASCII_UNITS)
    if attrs:
        header[ATTRS_KEY] = json.dumps(attrs).replace("'", r"\u0027")
    return header


def _encode(batch: pa.RecordBatch, layout: np.dtype) -> np.ndarray:
    rows = np.empty(len(batch), layout)
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if column.type == pa.binary():
            # Few texts differ in a column of flags.
            coded = column.fill_null(b"").dictionary_encode()
            texts = coded.dictionary.to_numpy(zero_copy_only=False)
            rows[name] = texts.astype(layout[name])[coded.indices.to_numpy()]
            continue
        values = to_masked(pa.chunked_array([column]))
        if values.dtype == bool:
            letters = np.ma.where(values, ord("T"), ord("F"))
            rows[name].view(np.uint8)[...] = letters.filled(0)
        elif np.ma.is_masked(values) and values.dtype.kind in "iu":
            rows[name] = np.ma.filled(values.astype(np.int64), _NULL)
        else:
            rows[name] = values
    return rows.view(np.uint8)
