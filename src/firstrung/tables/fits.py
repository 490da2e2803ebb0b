"""FITS tables, through astropy, a piece at a time."""

import json
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.io import fits

from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.tables.memory import (
    ATTRS_KEY,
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
    """The header needs the row count and the longest texts, so rows are spooled."""
    with (
        tempfile.TemporaryFile(dir=path.parent) as spool,
        tempfile.TemporaryFile(dir=path.parent) as heap,
        path.open("wb") as file,
    ):
        rows, longest, gaps = _spool(map(storable, tables), spool)
        spool.seek(0)
        reader = pa.ipc.open_stream(spool)
        layout = np.dtype(
            [_field(f, longest.get(f.name), f.name in gaps) for f in reader.schema]
        )
        header = _header(reader.schema, layout, gaps, attrs)
        header["NAXIS2"] = rows
        file.write((fits.PrimaryHDU().header.tostring() + header.tostring()).encode())
        step = max(1, PIECE_BYTES // layout.itemsize)
        for batch in reader:
            for first in range(0, len(batch), step):
                file.write(_records(batch.slice(first, step), layout, heap).data)
        header["PCOUNT"] = heap.tell()
        heap.seek(0)
        shutil.copyfileobj(heap, file)
        file.write(bytes(-file.tell() % _RECORD))
        file.seek(_RECORD)
        file.write(header.tostring().encode())


def _spool(
    tables: Iterable[pa.Table], spool: IO[bytes]
) -> tuple[int, dict[str, int], set[str]]:
    """Count the rows, and find the longest texts and the integers with gaps."""
    rows, writer, longest, gaps = 0, None, dict[str, int](), set()
    for table in tables:
        if writer is None:
            _check_names(table.column_names)
            writer = pa.ipc.new_stream(spool, table.schema)
        writer.write_table(table, max_chunksize=2**16)
        rows += len(table)
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.type == pa.string():
                size = pc.max(pc.binary_length(column)).as_py() or 1
                size = longest[name] = max(size, longest.get(name, 1))
                if size > _LONG_TEXT and size * rows > MAX_UNSTREAMED_BYTES:
                    raise Unwritable(
                        f"column {name} has a cell of {size:,} bytes, and FITS would "
                        "pad every row to that; use Parquet or CSV"
                    )
            elif _has_integer_gaps(name, column):
                gaps.add(name)
    assert writer
    writer.close()
    return rows, longest, gaps


def _has_integer_gaps(name: str, column: pa.ChunkedArray) -> bool:
    """Such a column is stored as 64-bit integers, with a null value."""
    varies = is_ragged(column.type)
    values = to_numpy((pc.list_flatten(column) if varies else column).combine_chunks())
    if values.dtype.kind not in "iu" or not values.mask.any():
        return False
    if varies:
        raise Unwritable(f"column {name} has gaps in its arrays; use Parquet")
    return True


def _check_names(names: list[str]) -> None:
    if len(names) > _MAX_COLUMNS:
        raise Unwritable(
            f"it holds at most {_MAX_COLUMNS} columns, not {len(names):,}; use Parquet"
        )
    for name in names:
        if not (name.isascii() and name.isprintable() and len(name) <= 68):
            raise Unwritable(f"FITS cannot name a column {name}; use Parquet")


def _field(field: pa.Field, longest: int | None, gaps: bool) -> tuple[Any, ...]:
    if field.type == pa.string():
        return field.name, f"S{longest}"
    if is_ragged(field.type):
        return field.name, ">i8", (2,)  # Its length, and its place in the heap.
    empty = to_numpy(pa.array([], field.type))
    return field.name, ">i8" if gaps else _stored_type(empty.dtype), empty.shape[1:]


def _stored_type(kind: np.dtype) -> np.dtype:
    """FITS has no signed bytes, and holds wider unsigned integers only by an offset."""
    if kind in (np.int8, np.uint16, np.uint32):
        return np.dtype(">i8")
    return kind.newbyteorder(">")


def _header(
    schema: pa.Schema, layout: np.dtype, gaps: set[str], attrs: dict[str, Any]
) -> fits.Header:
    units = attrs.pop("units", {})
    with warnings.catch_warnings(action="ignore"):  # Users' names stay as they are.
        header = fits.BinTableHDU(np.zeros(0, layout)).header
    for number, field in enumerate(schema, start=1):
        if is_ragged(field.type):
            kind = _stored_type(np.dtype(field.type.value_type.to_pandas_dtype()))
            letter = fits.ColDefs(np.zeros(0, [("x", kind)]))[0].format
            header[f"TFORM{number}"] = f"Q{letter}"
            header.remove(f"TDIM{number}", ignore_missing=True)
        if field.name in gaps:
            header[f"TNULL{number}"] = _NULL
        if unit := units.get(field.name):
            header[f"TUNIT{number}"] = unit.translate(_ASCII_UNITS)
    if attrs:
        header[ATTRS_KEY] = json.dumps(attrs).replace("'", r"\u0027")
    return header


def _records(batch: pa.RecordBatch, layout: np.dtype, heap: IO[bytes]) -> np.ndarray:
    records = np.empty(len(batch), layout)
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if column.type == pa.string():
            # Few texts differ in a column of flags.
            coded = column.fill_null("").cast(pa.binary()).dictionary_encode()
            texts = coded.dictionary.to_numpy(zero_copy_only=False)
            records[name] = texts.astype(layout[name])[coded.indices.to_numpy()]
        elif is_ragged(column.type):
            values = to_numpy(column.flatten())
            stored = _stored(values, _stored_type(values.dtype))
            lengths = column.value_lengths().fill_null(0).to_numpy().astype(np.int64)
            places = heap.tell() + (lengths.cumsum() - lengths) * stored.itemsize
            records[name] = np.column_stack([lengths, places])
            heap.write(stored.tobytes())
        else:
            stored = _stored(to_numpy(column), layout[name].base)
            records[name].view(stored.dtype)[...] = stored
    return records.view(np.uint8)


def _stored(values: np.ma.MaskedArray, kind: np.dtype) -> np.ndarray:
    if kind.kind == "b":
        return np.ma.where(values, ord("T"), ord("F")).filled(0).astype(np.uint8)
    if kind == ">u8":
        return (values.data ^ np.uint64(2**63)).astype(kind)  # Less its offset, TZERO.
    if values.dtype == np.uint64 and values.data.max(initial=0) >= 2**63:
        raise Unwritable("a column of integers above 2⁶³ has gaps; use Parquet")
    stored = values.data.astype(kind)
    if kind == ">i8":
        stored[values.mask] = _NULL
    return stored
