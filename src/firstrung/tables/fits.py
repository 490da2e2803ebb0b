"""FITS tables, through astropy, a piece at a time."""

import io
import json
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.io import fits
from astropy.table import Table

from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.tables.memory import (
    ATTRS_KEY,
    element_type,
    is_ragged,
    ragged,
    storable,
    stored_attrs,
    to_arrow,
    to_numpy,
)
from firstrung.tables.source import MAX_UNSTREAMED_BYTES, Pieces, Source, Unwritable

PIECE_BYTES = 2**25
_MAX_COLUMNS = 999
_LONG_TEXT = 1000
_RECORD = 2880
_ASCII_UNITS = str.maketrans({"µ": "u", "μ": "u", "°": "deg"})
_NULL = np.iinfo(np.int64).min


def open_fits(path: PathLike) -> Source:
    """The file's first table."""
    with warnings.catch_warnings(action="ignore"), fits.open(path) as parts:
        kinds = (fits.BinTableHDU, fits.TableHDU)
        part = next((part for part in parts if isinstance(part, kinds)), None)
        if part is None:
            raise InputError("is a FITS file with no table")
        index, start = parts.index(part), part.fileinfo()["datLoc"]
        width, rows = max(part.header["NAXIS1"], 1), part.header["NAXIS2"]
        if (size := Path(path).stat().st_size - start) < part.size:
            last = min(size // width, rows)
            raise InputError(f"is cut off after row {last} of {rows}")
        units = {column.name: column.unit for column in part.columns}
        attrs = stored_attrs({**parts[0].header, **part.header}, units)

    def piece(span: slice, columns: Sequence[str]) -> pa.Table:
        # The file is mapped anew each time, so that the pages read are given back.
        with (
            warnings.catch_warnings(action="ignore"),
            fits.open(path, character_as_bytes=True) as parts,
        ):
            records = parts[index].data[span]
            table = pa.table({name: _column(records, name) for name in columns})
            # Else astropy, on closing, copies every column of the whole file.
            for column in parts[index].columns:
                del column.array
            return table

    def pieces(columns: Sequence[str]) -> Pieces:
        step = max(1, PIECE_BYTES // width)
        for first in range(0, max(rows, 1), step):
            yield piece(slice(first, first + step), columns)

    return Source(list(units), pieces, attrs, rows)


def _column(records: fits.FITS_rec, name: str) -> pa.Array:
    """With the gaps that FITS marks in the stored values, and astropy does not mask."""
    column, stored = records.columns[name], np.asarray(records)[name]
    if column.format.format == "A":
        return to_arrow(name, np.strings.rstrip(stored, b" "))
    values = np.asarray(records[name])
    mask: Any = np.ma.nomask
    if values.dtype == object:  # Arrays whose length varies.
        if "A" in column.format:
            return pa.array(["".join(np.asarray(cell, str)) for cell in values])
        return ragged(values)
    if column.format.format == "L":
        mask = stored == 0
    elif stored.dtype.kind == "S":  # A number in an ASCII table.
        null = str(column.null).strip().encode()
        mask = np.isin(np.strings.strip(stored), [b"", null])
    elif column.null is not None and stored.dtype.kind in "iu":
        # Astropy writes the null of unsigned integers without their offset.
        unsigned = values.dtype.kind == "u"
        mask = (stored == column.null) | (unsigned & (values == column.null))
    return to_arrow(name, np.ma.array(values, mask=mask, copy=values.dtype.isnative))


def write_fits(tables: Iterable[pa.Table], attrs: dict[str, Any], path: Path) -> None:
    """Astropy encodes a piece at a time, once a spool has shown the size of a row."""
    with tempfile.TemporaryFile(dir=path.parent) as spool, path.open("wb") as file:
        rows, widths, gaps = _spool(tables, spool)
        spool.seek(0)
        reader = pa.ipc.open_stream(spool)
        step = max(1, PIECE_BYTES // (8 * len(reader.schema) + sum(widths.values())))
        pieces = (b[n : n + step] for b in reader for n in range(0, len(b), step))
        # Arrays whose length varies share one heap, after the last row.
        whole = not rows or any(map(is_ragged, reader.schema.types))
        for piece in [reader.read_all()] if whole else map(pa.table, pieces):
            header, data = _encode(piece, widths, gaps)
            if not file.tell():
                header["NAXIS2"] = rows
                _describe(header, piece.schema, gaps, attrs)
                file.write(fits.PrimaryHDU().header.tostring().encode())
                file.write(header.tostring().encode())
            file.write(data)
        file.write(bytes(-file.tell() % _RECORD))


def _spool(
    tables: Iterable[pa.Table], spool: IO[bytes]
) -> tuple[int, dict[str, int], set[str]]:
    """Count the rows, and find the longest texts and the integers with gaps."""
    rows, writer, widths, gaps = 0, None, dict[str, int](), set()
    for table in map(storable, tables):
        if writer is None:
            _check_names(table.column_names)
            writer = pa.ipc.new_stream(spool, table.schema)
        writer.write_table(table.combine_chunks(), max_chunksize=2**17)
        rows += len(table)
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.type == pa.string():
                size = pc.max(pc.binary_length(column)).as_py() or 1
                size = widths[name] = max(size, widths.get(name, 1))
                if size > _LONG_TEXT and size * rows > MAX_UNSTREAMED_BYTES:
                    raise Unwritable(
                        f"column {name} has a cell of {size:,} bytes, and FITS would "
                        "pad every row to that; use Parquet or CSV"
                    )
            elif pa.types.is_integer(element_type(column.type)):
                values = pc.list_flatten(column) if is_ragged(column.type) else column
                if to_numpy(values).mask.any():
                    gaps.add(name)
    assert writer
    writer.close()
    return rows, widths, gaps


def _check_names(names: list[str]) -> None:
    if len(names) > _MAX_COLUMNS:
        raise Unwritable(
            f"it holds at most {_MAX_COLUMNS} columns, not {len(names):,}; use Parquet"
        )
    for name in names:
        if not (name.isascii() and name.isprintable() and len(name) <= 68):
            raise Unwritable(f"FITS cannot name a column {name}; use Parquet")


def _encode(
    piece: pa.Table, widths: dict[str, int], gaps: set[str]
) -> tuple[fits.Header, memoryview]:
    columns = {}
    for name, column in zip(piece.column_names, piece.columns, strict=True):
        if name in widths:
            texts = column.fill_null("").cast(pa.binary()).to_numpy()
            columns[name] = texts.astype(f"S{widths[name]}")
            continue
        values = to_numpy(column)
        if name in gaps:
            if is_ragged(column.type) or values.data.max() >= 2**63:
                raise Unwritable(f"column {name} has gaps; use Parquet")
            columns[name] = np.ma.filled(values.astype(np.int64), _NULL)
        elif values.dtype == bool:  # As bytes, or astropy would make a gap true.
            columns[name] = (
                np.ma.where(values, ord("T"), ord("F")).filled(0).astype("B")
            )
        else:
            columns[name] = values.data
    with warnings.catch_warnings(action="ignore"):  # Users' names stay as they are.
        part = fits.table_to_hdu(Table(columns, copy=False), character_as_bytes=True)
        part.writeto(encoded := io.BytesIO())
    start = _RECORD + len(part.header.tostring())
    return part.header, encoded.getbuffer()[start : start + part.size]


def _describe(
    header: fits.Header, schema: pa.Schema, gaps: set[str], attrs: dict[str, Any]
) -> None:
    units = attrs.pop("units", {})
    for number, field in enumerate(schema, start=1):
        if element_type(field.type) == pa.bool_():
            header[f"TFORM{number}"] = header[f"TFORM{number}"].replace("B", "L")
        if field.name in gaps:
            header[f"TNULL{number}"] = _NULL
        if unit := units.get(field.name):
            header[f"TUNIT{number}"] = unit.translate(_ASCII_UNITS)
    if attrs:
        header[ATTRS_KEY] = json.dumps(attrs).replace("'", r"\u0027")
