"""What every format's reader gives: an opened table, not yet in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from firstrung.errors import InputError

MAX_COLUMNS = 5_000
MAX_ROWS_IN_MEMORY = 100_000_000
MAX_BYTES_IN_MEMORY = 20 * 10**9
# For the formats that can only be parsed or written whole.
MAX_UNSTREAMED_BYTES = 2 * 10**9

Pieces = Iterator[pa.Table]


class Unwritable(Exception):
    """The output's format cannot hold the table."""


@dataclass(frozen=True)
class Source:
    """`pieces(columns)` yields the rows in order, in at least one piece.

    Only a table of plain text has `headings`, its names as they stand in the header
    with any unit. It declares no types, so all its cells come as text.
    """

    names: list[str]
    pieces: Callable[[Sequence[str]], Pieces]
    attrs: dict[str, Any] = field(default_factory=dict)
    rows: int | None = None
    headings: list[str] | None = None


def joined(sources: Mapping[str, Source]) -> Source:
    """Tables, by name, one below the other. Their columns may be in any order."""
    first, *_ = sources.values()
    for name, source in sources.items():
        if difference := _difference(first, source):
            raise InputError(
                f"{name} {difference}; make the tables alike, or name a folder as the "
                "output, for which each is read on its own"
            )

    def pieces(columns: Sequence[str]) -> Pieces:
        schemas = [next(one.pieces(columns)).schema for one in sources.values()]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        for source in sources.values():
            yield from (piece.cast(schema) for piece in source.pieces(columns))

    return Source(first.names, pieces, first.attrs, headings=first.headings)


def _difference(first: Source, other: Source) -> str:
    lacking = [name for name in first.names if name not in other.names]
    further = [name for name in other.names if name not in first.names]
    faults = [f"lacks the column {name}" for name in lacking[:1]]
    faults += [f"has the further column {name}" for name in further[:1]]
    if faults:
        return ", and ".join(faults)
    if bool(first.headings) != bool(other.headings):
        return "and the first are not both plain text"
    keys = {*first.attrs, *other.attrs}
    keys = {key for key in keys if first.attrs.get(key) != other.attrs.get(key)}
    return f"and the first differ in: {', '.join(sorted(keys))}" if keys else ""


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
