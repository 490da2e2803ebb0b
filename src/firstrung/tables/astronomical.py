"""VOTable, ECSV, CDS and IPAC tables, through astropy; and its tables in memory."""

import io
import json
import warnings
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.table import Table

from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.tables.source import MAX_UNSTREAMED_BYTES, Source, in_memory

# Where `attrs` is kept, as JSON: a FITS keyword, an ECSV meta key, a VOTable INFO.
ATTRS_KEY = "FIRSTRUN"


def open_astronomical(file: IO[bytes], kind: str) -> Source:
    """`kind` is "votable", or astropy's name for a text format."""
    content = file.read(MAX_UNSTREAMED_BYTES + 1)
    if len(content) > MAX_UNSTREAMED_BYTES:
        raise InputError(
            f"is over {MAX_UNSTREAMED_BYTES / 1e9:g} GB, the limit for {kind}; use "
            "Parquet, FITS or CSV"
        )
    with warnings.catch_warnings(action="ignore"):
        if kind == "votable":
            return from_astropy(_read_votable(content))
        lines = content.decode("utf-8-sig").splitlines()
        return from_astropy(Table.read(lines, format=f"ascii.{kind}", guess=False))


def from_astropy(table: Table) -> Source:
    table = Table(table, copy=False)  # Quantities become columns with a unit.
    attrs = json.loads(table.meta.get(ATTRS_KEY, "{}"))
    units = {c.name: str(c.unit) for c in table.itercols() if getattr(c, "unit", None)}
    arrays = {name: to_arrow(table[name]) for name in table.colnames}
    return in_memory(pa.table(arrays), {**attrs, "units": units} if units else attrs)


def write_astronomical(
    table: pa.Table, attrs: dict[str, Any], path: PathLike, kind: str
) -> None:
    attrs = dict(attrs)
    units = attrs.pop("units", {})
    result = Table([to_masked(c) for c in table.columns], names=table.column_names)
    with warnings.catch_warnings(action="ignore"):
        for name in units.keys() & result.colnames:
            result[name].unit = units[name]
        if kind == "ecsv":
            result.meta[ATTRS_KEY] = json.dumps(attrs)
            result.write(path, format="ascii.ecsv", overwrite=True)
            return

        from astropy.io import votable

        document = votable.from_table(result)
        document.infos.append(
            votable.tree.Info(name=ATTRS_KEY, value=json.dumps(attrs))
        )
        document.to_xml(str(path))


def to_masked(column: pa.ChunkedArray) -> np.ndarray:
    """A numpy array, masked if it has gaps; a column of lists gains a dimension."""
    kind = column.type
    if pa.types.is_fixed_size_list(kind):
        values = pa.chunked_array([column.combine_chunks().flatten()])
        return to_masked(values).reshape(len(column), kind.list_size)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        values = column.fill_null(pa.scalar(0).cast(kind)).to_numpy()
    elif pa.types.is_floating(kind):
        values = column.to_numpy()
    else:
        values = column.cast(pa.string()).fill_null("").to_numpy().astype(str)
    if column.null_count:
        return np.ma.array(values, mask=column.is_null().to_numpy())
    return values


def _read_votable(content: bytes) -> Table:
    from astropy.io import votable

    document = votable.parse(io.BytesIO(content), verify="ignore")
    infos = [*document.infos, *(i for part in document.resources for i in part.infos)]
    for info in infos:
        if info.name == "QUERY_STATUS" and info.value != "OK":
            raise InputError(f"is incomplete: the archive marked it {info.value}")
    tables = list(document.iter_tables())
    if len(tables) != 1:
        raise InputError(f"holds {len(tables)} tables; save the one with stars alone")
    table = tables[0].to_table(use_names_over_ids=True)
    table.meta.update({i.name: i.value for i in infos if i.name == ATTRS_KEY})
    return table


def to_arrow(column: Any, null: int | None = None) -> pa.Array:
    """From a numpy or astropy column, in which the integer `null` marks a gap."""
    values = np.asarray(column)
    if values.dtype.names:
        raise InputError(f"column {column.name} is a structure, which is not supported")
    mask = np.ma.getmaskarray(column).ravel() if np.ma.is_masked(column) else None
    flat = values.reshape(-1).astype(values.dtype.newbyteorder("="), copy=False)
    if null is not None and flat.dtype.kind in "iu":
        mask = flat == null
    if flat.dtype.kind in "SU":
        array = pc.ascii_rtrim(pa.array(flat, mask=mask).cast(pa.string()), " ")
    elif flat.dtype == object:
        cells = [cell.tolist() if hasattr(cell, "tolist") else cell for cell in flat]
        array = pa.array(cells, mask=mask)
    else:
        array = pa.array(flat, mask=mask)
    if values.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(array, int(np.prod(values.shape[1:])))
    return array
