"""A table of galaxies' fields, with one row a field, as the config's list of them."""

import difflib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

_FILES = ("table", "artificial_stars")
_RANGE = ("colour_min", "colour_max")


def file_name(text: str) -> str:
    """`text`, as a `Name`."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text).lstrip("_.-") or "_".join(
        f"{ord(c):x}" for c in text
    )


def read_fields(path: str, keys: Collection[str]) -> list[dict[str, Any]]:
    """Each row's settings, from the columns that are among `keys`.

    Other columns are the user's own, unless they look like a slip for a key. Files are
    named from the table's folder.
    """
    # pandas is slow to load, and most configs do without it.
    import pandas as pd

    from firstrung.tables.names import key
    from firstrung.tables.read import read_table

    known = {key(name): name for name in [*keys, *_RANGE]}
    table, names = read_table(path), {}
    for column in table:
        if key(column) in known:
            names[column] = known[key(column)]
    lacking = [short for short, name in known.items() if name not in names.values()]
    for column in (column for column in table if column not in names):
        if slip := difflib.get_close_matches(key(column), lacking, 1, 0.85):
            raise ValueError(
                f"{path}: did you mean {known[slip[0]]} for its column {column}?"
            )
    if not {"table", "dataset"} & {*names.values()}:
        raise ValueError(f"{path}: needs a column `table`, with each field's file")

    fields: list[dict[str, Any]] = []
    for row in table[list(names)].rename(columns=names).to_dict("records"):
        field = {
            n: v.strip() if isinstance(v, str) else v
            for n, v in row.items()
            if pd.notna(v)
        }
        if not (field := {name: value for name, value in field.items() if value != ""}):
            continue
        for name in {"name", "galaxy", *_FILES} & field.keys():
            field[name] = str(field[name])
        file = field.get("table") or field.get("dataset") or f"row {len(fields) + 1}"
        field["name"] = file_name(field.get("name") or str(Path(file).with_suffix("")))
        for name in field.keys() & _FILES:
            field[name] = str(Path(path).parent / field[name])
        if field.keys() & _RANGE:
            field["colour_range"] = field.pop(_RANGE[0], -9), field.pop(_RANGE[1], 9)
        fields.append(field)
    return fields
