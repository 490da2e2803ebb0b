"""Formats that are read whole: VOTable, CDS and IPAC by astropy, and Gaia JSON."""

import io
import json
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from astropy.io import votable
from astropy.table import MaskedColumn, Table

from firstrung.errors import InputError
from firstrung.tables.memory import (
    ATTRS_KEY,
    QUERY_KEY,
    open_object,
    storable,
    stored_attrs,
    to_numpy,
)
from firstrung.tables.source import MAX_UNSTREAMED_BYTES, Pieces, Source, Unwritable

# No PARAM is needed, and astropy refuses some that TOPCAT writes.
_PARAM = rb"""(?s)<PARAM\s(?:"[^"]*"|'[^']*'|[^"'>])*?(?:/>|>.*?</PARAM>)"""


def open_astronomical(content: bytes, kind: str) -> Source:
    """`kind` is "votable", "json", or astropy's name for a text format."""
    if kind == "json":
        return _open_json(json.loads(content))
    with warnings.catch_warnings(action="ignore"):
        if kind == "votable":
            return open_object(_read_votable(content))
        lines = content.decode("utf-8-sig").splitlines()
        return open_object(Table.read(lines, format=f"ascii.{kind}", guess=False))


def _to_astropy(name: str, column: pa.ChunkedArray, unit: str | None) -> MaskedColumn:
    """Text stays objects, so that one long cell does not widen all."""
    values = to_numpy(column)
    if values.dtype == np.uint64:
        if values.data.max(initial=0) >= 2**63:
            raise Unwritable(f"column {name} has integers above 2⁶³; use Parquet")
        values = np.ma.array(values, dtype=np.int64)
    mask = values.dtype != object and values.mask
    return MaskedColumn(values.data, name, mask=mask, unit=unit)


def write_votable(tables: Pieces, attrs: dict[str, Any], path: Path) -> None:
    parts, size = [], 0
    for part in map(storable, tables):
        parts.append(part)
        if (size := size + part.nbytes) > MAX_UNSTREAMED_BYTES:
            raise Unwritable(
                f"it is over {MAX_UNSTREAMED_BYTES / 1e9:g} GB, the limit; "
                "use Parquet, FITS or CSV"
            )
    whole, units = pa.concat_tables(parts), attrs.pop("units", {})
    with warnings.catch_warnings(action="ignore"):
        table = Table(
            [_to_astropy(n, whole[n], units.get(n)) for n in whole.column_names]
        )
        document = votable.from_table(table)
        # In a VOTable the first dimension varies fastest, which astropy overlooks.
        for field in document.get_first_table().fields:
            if shape := table[field.name].shape[:0:-1]:
                field.arraysize = "x".join(map(str, shape))
        document.infos.append(
            votable.tree.Info(name=ATTRS_KEY, value=json.dumps(attrs))
        )
        document.to_xml(str(path))


def _read_votable(content: bytes) -> Table:
    document = votable.parse(io.BytesIO(re.sub(_PARAM, b"", content)), verify="ignore")
    infos = [*document.infos, *(i for part in document.resources for i in part.infos)]
    for info in infos:
        if info.name == "QUERY_STATUS" and info.value != "OK":
            raise InputError(f"is incomplete: the archive marked it {info.value}")
    tables = list(document.iter_tables())
    if len(tables) != 1:
        raise InputError(f"holds {len(tables)} tables; save the one with stars alone")
    table = tables[0].to_table(use_names_over_ids=True)
    table.meta.update(
        {i.name: i.value for i in infos if i.name in (ATTRS_KEY, QUERY_KEY)}
    )
    return table


def _open_json(document: Any) -> Source:
    try:
        units = {str(f["name"]): f.get("unit") for f in document["metadata"]}
        rows = [dict(zip(units, row, strict=True)) for row in document["data"]]
    except (KeyError, TypeError, ValueError):
        raise InputError(
            "is JSON, but not as the Gaia archive writes it; save it as CSV"
        ) from None
    columns = {name: [row[name] for row in rows] for name in units}
    return replace(open_object(columns), attrs=stored_attrs({}, units))
