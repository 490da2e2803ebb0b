"""ECSV: its header through astropy, and its rows as any other text.

Astropy's own rows would not do: it strips cells, takes a name that starts with # for a
comment, and pads every cell of a column to the longest.
"""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import yaml
from astropy.table import Table, meta

from firstrung.errors import InputError
from firstrung.tables.cells import cleaned, parse
from firstrung.tables.layout import Layout
from firstrung.tables.memory import ATTRS_KEY, open_object, storable, stored_attrs
from firstrung.tables.source import Pieces, Source
from firstrung.tables.text import Opener, open_text, write_text


def open_ecsv(opener: Opener, head: bytes) -> Source:
    found = re.match(rb"(?:\xef\xbb\xbf)?((?:#.*\n|\s*\n)*)(.*\n?)", head)
    assert found
    lines = found[1].decode().splitlines()
    header = _header([line[1:] for line in lines if not line.startswith("##")])
    fields = {str(field["name"]): field for field in header["datatype"]}
    names, separator = list(fields), header.get("delimiter", " ")
    if any(f"{name}.mask" in fields for name in names):  # Astropy's masks, kept apart.
        return open_object(
            Table.read(opener().read().decode(), format="ecsv", engine="pyarrow")
        )
    own = csv.reader(
        [found[2].decode().strip()], delimiter=separator, skipinitialspace=True
    )
    if [name.strip() for name in next(own, [])] != [name.strip() for name in names]:
        raise InputError("has other column names than its ECSV header lists")
    numbered = fields[names[0]]["datatype"] != "string"
    layout = Layout(separator, names, names, [""] * len(names), found.end(), numbered)
    text = open_text(opener, layout)

    def pieces(columns: Sequence[str]) -> Pieces:
        for piece in text.pieces(columns):
            yield pa.table({n: _declared(piece[n], fields[n]) for n in columns})

    units = {name: field.get("unit") for name, field in fields.items()}
    return Source(names, pieces, stored_attrs(dict(header.get("meta") or {}), units))


def write_ecsv(tables: Iterable[pa.Table], attrs: dict[str, Any], path: Path) -> None:
    tables = map(storable, tables)
    first = next(tables)
    units = attrs.pop("units", {})
    header = {
        "delimiter": ",",
        "datatype": [_field(field, units.get(field.name)) for field in first.schema],
        "meta": {ATTRS_KEY: json.dumps(attrs)},
    }
    lines = [
        "%ECSV 1.0",
        "---",
        *yaml.safe_dump(header, sort_keys=False, default_flow_style=None).splitlines(),
    ]

    def spelt(table: pa.Table) -> pa.Table:
        columns = [
            pc.if_else(column, "True", "False") if column.type == "bool" else column
            for column in table.columns
        ]
        return pa.table(columns, table.column_names)

    with path.open("wb") as file:
        file.writelines(f"# {line}\n".encode() for line in lines)
        write_text(map(spelt, chain([first], tables)), file, ",", quoted=True)


def _field(field: pa.Field, unit: str | None) -> dict[str, str]:
    kind, shape = field.type, list[int | None]()
    while pa.types.is_nested(kind):
        kind, shape = kind.value_type, [*shape, getattr(kind, "list_size", None)]
    name = "string" if kind == pa.string() else kind.to_pandas_dtype()().dtype.name
    types = {"datatype": name}
    if shape:
        types = {
            "datatype": "string",
            "subtype": name + json.dumps(shape).replace(" ", ""),
        }
    return {"name": field.name, **({"unit": unit} if unit else {}), **types}


def _header(lines: list[str]) -> dict[str, Any]:
    try:
        header = meta.get_header_from_yaml(lines)
    except meta.YamlParseError:
        header = None
    if not isinstance(header, dict) or not header.get("datatype"):
        raise InputError("has an ECSV header that cannot be read")
    return header


def _declared(text: pa.ChunkedArray, field: dict[str, Any]) -> pa.ChunkedArray:
    """In the type that the header gives."""
    name, kind = field["name"], field["datatype"]
    if array := re.fullmatch(r"(\w+)\[(.*)]", field.get("subtype", "")):
        kind = pa.type_for_alias(array[1])
        for size in reversed(json.loads(f"[{array[2]}]")):
            kind = pa.list_(kind, size or -1)
        cells = [cell and json.loads(cell) for cell in cleaned(text).to_pylist()]
        return pa.chunked_array([cells], kind)
    if not re.fullmatch(r"bool|u?int\d+|float(32|64)", kind):
        return text
    # Gaia's bulk files are full of this word, and `parse` is slow to try all such.
    text = pc.if_else(pc.equal(text, "null"), None, text)
    if (column := parse(text, pa.type_for_alias(kind))) is None:
        raise InputError(f"column {name} holds a cell that is no {kind}, as declared")
    return column
