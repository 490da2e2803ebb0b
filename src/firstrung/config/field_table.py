"""A table of galaxies' fields, with one row a field, as the config's list of them."""

import difflib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

_FILES = ("table", "artificial_stars")
_RANGE = ("colour_min", "colour_max")


def file_name(text: str) -> str:
    """`text` as a `Name`, or its code points if it has no character that one allows."""
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", text).lstrip("_.-")
    return name or "_".join(f"{ord(character):x}" for character in text)


def read_fields(path: str, keys: Collection[str]) -> list[dict[str, Any]]:
    """Each row's settings, from the columns that are among `keys`.

    Files are named from the table's folder.
    """
    # pandas is slow to load, and most configs do without it.
    import pandas as pd

    from firstrung.tables.read import read_table

    table = read_table(path)
    names = _keys_of(list(table), keys, path)
    fields: list[dict[str, Any]] = []
    for row in table[list(names)].rename(columns=names).to_dict("records"):
        cells = {n: v.strip() if isinstance(v, str) else v for n, v in row.items()}
        if filled := {n: v for n, v in cells.items() if pd.notna(v) and v != ""}:
            fields.append(_field(filled, len(fields) + 1, Path(path).parent))
    return fields


def _keys_of(columns: list[str], keys: Collection[str], path: str) -> dict[str, str]:
    """The key that each column gives. Others are the user's own, or else a slip."""
    from firstrung.tables.names import key

    known = {key(name): name for name in [*keys, *_RANGE]}
    names = {column: known[key(column)] for column in columns if key(column) in known}
    lacking = [short for short, name in known.items() if name not in names.values()]
    for column in (column for column in columns if column not in names):
        if slip := difflib.get_close_matches(key(column), lacking, n=1, cutoff=0.85):
            raise ValueError(
                f"{path}: did you mean {known[slip[0]]} for its column {column}?"
            )
    if not {"table", "dataset"} & {*names.values()}:
        raise ValueError(f"{path}: needs a column `table`, with each field's file")
    return names


def _field(cells: dict[str, Any], number: int, folder: Path) -> dict[str, Any]:
    field = dict(cells)
    for name in {"name", "galaxy", *_FILES} & field.keys():
        field[name] = str(field[name])
    file = field.get("table") or field.get("dataset") or f"row {number}"
    field["name"] = file_name(field.get("name") or str(Path(file).with_suffix("")))
    for name in field.keys() & _FILES:
        field[name] = str(folder / field[name])
    if field.keys() & _RANGE:
        field["colour_range"] = field.pop(_RANGE[0], -9), field.pop(_RANGE[1], 9)
    return field
