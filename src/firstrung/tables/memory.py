"""Frames, astropy tables, record arrays and dicts, to and from Arrow."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from operator import length_hint
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from firstrung.errors import InputError
from firstrung.tables.source import Pieces, Source, Unwritable, distinct

# Where `attrs` is kept, as JSON: a FITS keyword, an ECSV meta key, a VOTable INFO.
ATTRS_KEY = "FIRSTRUN"
# Where the Gaia archive keeps the query, in ECSV and VOTable.
QUERY_KEY = "QUERY"


def open_object(table: Any) -> Source:
    """Only the columns that are asked for are converted."""
    if isinstance(table, Mapping) and {*map(type, table.values())} == {pd.Series}:
        table = pd.DataFrame(table)  # Their indices say which values belong together.
    items = list(_columns(table))
    names = distinct([name for name, _ in items])
    columns = dict(zip(names, (column for _, column in items), strict=True))
    rows = max((length_hint(c) for _, c in items if np.iterable(c)), default=1)
    if isinstance(table, pd.DataFrame):
        attrs = table.attrs
    else:
        # The rows of a FITS file keep their units apart from their values.
        described = table.columns if hasattr(table, "formats") else columns
        units = {name: getattr(described[name], "unit", None) for name in names}
        attrs = stored_attrs(getattr(table, "meta", {}), units)

    def pieces(wanted: Sequence[str]) -> Pieces:
        arrays = {}
        for name in wanted:
            column = columns[name]
            if not np.iterable(column):
                column = np.full(rows, getattr(column, "value", column))
            arrays[name] = to_arrow(name, column)
        yield pa.table(arrays)

    return Source(names, pieces, attrs)


def stored_attrs(meta: Mapping[str, Any], units: Mapping[str, Any]) -> dict[str, Any]:
    """A table's `attrs`, from its header and its columns' units."""
    attrs = json.loads(meta.get(ATTRS_KEY, "{}"))
    if stated := {name: str(u) for name, u in units.items() if str(u or "").strip()}:
        attrs["units"] = stated
    query = str(meta.get(QUERY_KEY)).lower()
    if len(queried := set(re.findall(r"gaia(e?dr\d)\.gaia_source", query))) == 1:
        attrs["release"] = queried.pop()
    # ANGST and GHOSTS number their bands, and name them in the header.
    for name in units:
        number = re.fullmatch(r"(?i)MAG(\d)_ACS", name)
        if number and (band := meta.get(f"FILTER{number[1]}")):
            attrs.setdefault("filters", {})[name] = band
    return attrs


def to_arrow(name: str, column: Any) -> pa.Array | pa.ChunkedArray:
    """A masked value becomes null, and further dimensions become lists."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if isinstance(column, list | tuple):
        column = pd.Series(column, dtype=object)  # Integers with gaps stay exact.
    if isinstance(column, pd.Series):
        if not isinstance(column.dtype, np.dtype):
            return pa.array(column)
        values, masked = column.to_numpy(), False
    else:
        values, masked = np.asarray(column), getattr(column, "mask", False)
    if values.dtype.kind in "Vc":
        raise InputError(f"column {name} holds structures or complex numbers")
    flat = _native(values.reshape(-1))
    mask = np.broadcast_to(masked, values.shape).flatten() if np.any(masked) else None
    if flat.dtype == object:
        array = _of_objects(flat, mask)
    elif flat.dtype.kind == "S":
        array = pa.array(flat, mask=mask).cast(pa.string())
    else:
        array = pa.array(flat, mask=mask, from_pandas=isinstance(column, pd.Series))
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def to_numpy(column: pa.ChunkedArray) -> np.ma.MaskedArray:
    """Lists of one size become a further dimension, and other lists objects.

    Integers of a size that FITS or VOTable lacks are widened.
    """
    kind = column.type
    if kind in ("int8", "uint16", "uint32"):
        return to_numpy(column.cast(pa.int64()))
    if is_ragged(kind) and kind.value_type in ("int8", "uint16", "uint32", "uint64"):
        return to_numpy(column.cast(pa.list_(pa.int64())))
    if pa.types.is_fixed_size_list(kind):
        filled = column.fill_null(pa.scalar([None] * kind.list_size, kind))
        values = to_numpy(pc.list_flatten(filled))
        return values.reshape(len(column), kind.list_size, *values.shape[1:])
    mask = column.is_null().to_numpy()
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        column = column.fill_null(pa.scalar(0).cast(kind))
    elif not pa.types.is_floating(kind):
        column = column.fill_null(pa.scalar([] if is_ragged(kind) else "", kind))
    values = column.to_numpy()
    # Astropy tells what a column of objects holds from the first, which must be there.
    if values.dtype == object and not len(values):
        values = values.astype(float if is_ragged(kind) else str)
    return np.ma.array(values, mask=mask)


def ragged(cells: np.ndarray) -> pa.Array:
    """From arrays whose length varies."""
    arrays = [_native(np.asarray(cell).flatten()) for cell in cells]
    empty = max(arrays, key=len, default=np.empty(0))[:0]  # In the type of the others.
    return pa.array([array if len(array) else empty for array in arrays])


def is_ragged(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)


def element_type(kind: pa.DataType) -> pa.DataType:
    """The type of an array's values, if it has one shape or one varying length."""
    if is_ragged(kind):
        return kind.value_type
    while pa.types.is_fixed_size_list(kind):
        kind = kind.value_type
    return kind


def storable(table: pa.Table) -> pa.Table:
    """In the types that FITS, ECSV and VOTable share: numbers, arrays and text."""
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = element_type(column.type)
        if pa.types.is_decimal(column.type) or column.type == pa.float16():
            column = column.cast(pa.float64())
        elif not (pa.types.is_integer(kind) or kind in ("float", "double", "bool")):
            column = as_text(name, column)
        columns[name] = column
    return pa.table(columns)


def as_text(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrays and structures are written as JSON."""
    if pa.types.is_nested(column.type):
        cells = column.to_pylist()
        texts = [None if c is None else json.dumps(c, default=str) for c in cells]
        return pa.chunked_array([texts], pa.string())
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        raise Unwritable(f"column {name} is no text or number; use Parquet") from None


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Integers with gaps stay integers: as floats, identifiers would be rounded."""
    frame = table.to_pandas(ignore_metadata=True, split_blocks=False)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and pa.types.is_integer(column.type):
            nullable = pd.UInt64Dtype() if column.type == "uint64" else pd.Int64Dtype()
            frame[name] = column.to_pandas(types_mapper={column.type: nullable}.get)
        elif column.null_count and column.type == pa.bool_():
            frame[name] = frame[name].astype("boolean")
    return frame


def _columns(table: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(table, pd.DataFrame | Mapping) or hasattr(table, "colnames"):
        items = table.items()
    elif names := getattr(getattr(table, "dtype", None), "names", None):
        items = ((name, table[name]) for name in names)
    else:
        raise InputError(f"is a {type(table).__name__}, not a path or a table")
    for name, column in items:
        if hasattr(type(column), "to_table"):  # A SkyCoord.
            yield from ((f"{name}.{n}", c) for n, c in column.to_table().items())
        elif hasattr(type(column), "jd1"):  # A Time, in the format that it shows.
            yield str(name), column.value
        else:
            yield str(name), column


def _native(values: np.ndarray) -> np.ndarray:
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _of_objects(cells: np.ndarray, mask: np.ndarray | None) -> pa.Array:
    if len(cells) and all(isinstance(cell, np.ndarray) and cell.ndim for cell in cells):
        if cells[0].size and len({cell.shape for cell in cells}) == 1:
            return to_arrow("", np.ma.stack(list(cells)))
        return ragged(cells)
    try:
        return pa.array(cells, mask=mask, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Numbers and text together, or times.
        return pa.array(
            pd.Series(cells).astype("str").to_numpy(),
            pa.string(),
            mask,
            from_pandas=True,
        )
