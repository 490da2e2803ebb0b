"""What every format's reader gives: an opened table, not yet in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

MAX_COLUMNS = 5_000
MAX_ROWS_IN_MEMORY = 100_000_000
MAX_BYTES_IN_MEMORY = 20 * 10**9
# For the formats that can only be parsed or written whole.
MAX_UNSTREAMED_BYTES = 2 * 10**9

Pieces = Iterator[pa.Table]


@dataclass(frozen=True)
class Source:
    """`pieces(columns)` yields the rows in order, in at least one piece.

    `whole(columns)` is there if a format has a faster way to give them all at once.
    """

    names: list[str]
    pieces: Callable[[Sequence[str]], Pieces]
    attrs: dict[str, Any] = field(default_factory=dict)
    rows: int | None = None
    whole: Callable[[Sequence[str]], pa.Table] | None = None


def in_memory(table: pa.Table, attrs: dict[str, Any]) -> Source:
    return Source(
        table.column_names,
        lambda columns: iter([table.select(columns)]),
        attrs,
        table.num_rows,
    )


def distinct(names: Sequence[str]) -> list[str]:
    """Number repeated names as pandas does: x, x.1, x.2."""
    found: dict[str, None] = {}
    for index, name in enumerate(names):
        stem = name = name or f"column_{index + 1}"
        repeats = 0
        while name in found:
            repeats += 1
            name = f"{stem}.{repeats}"
        found[name] = None
    return list(found)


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
