"""Reading delimited text: CSV, TSV and tables separated by spaces."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from firstrung.errors import InputError
from firstrung.numerics.threads import thread_count, thread_map
from firstrung.tables.cells import MISSING, WIDER, convert
from firstrung.tables.layout import HEAD_BYTES, Layout, find_layout
from firstrung.tables.names import is_identifier
from firstrung.tables.source import MAX_ROWS_IN_MEMORY, Pieces, Source, distinct

BLOCK_BYTES = 2**24
_COMMENT = re.compile(rb'("[^"]*")|^#[^\r\n]*', re.MULTILINE)


def open_text(opener: Callable[[], IO[bytes]], head: bytes) -> Source:
    layout = find_layout(head)
    names = distinct(layout.names)

    def texts(columns: Sequence[str]) -> Pieces:
        with opener() as file:
            file.seek(layout.start)
            position = layout.start
            for block in _blocks(file):
                try:
                    yield _parse(block, layout, names, columns)
                except _RaggedRow as row:
                    line = _lines_before(opener, position) + row.line
                    raise InputError(
                        f"line {line} has {row.cells} cells, but the header names "
                        f"{len(names)} columns"
                    ) from None
                position += len(block)

    def typed(table: pa.Table, types: dict[str, list[pa.DataType]]) -> pa.Table:
        columns = thread_map(
            lambda name: convert(table[name], types[name], layout.decimal_comma), types
        )
        return pa.table(columns, names=list(types))

    def whole(columns: Sequence[str]) -> pa.Table:
        parts, rows = [], 0
        for part in texts(columns):
            parts.append(part)
            if (rows := rows + len(part)) > MAX_ROWS_IN_MEMORY:
                raise InputError(f"has over {MAX_ROWS_IN_MEMORY:,} rows, the limit")
        return typed(pa.concat_tables(parts), _possible_types(columns))

    def pieces(columns: Sequence[str]) -> Pieces:
        # A first pass settles each column's type, so that all pieces agree; and a bad
        # line is met before any work is spent.
        types = _possible_types(columns)
        for part in texts(columns):
            for name, column in zip(types, typed(part, types).columns, strict=True):
                if column.null_count < len(column):
                    types[name] = [t for t in types[name] if t in WIDER[column.type]]
        for part in texts(columns):
            yield typed(part, types)

    units = {n: unit for n, unit in zip(names, layout.units, strict=True) if unit}
    return Source(names, pieces, {"units": units} if units else {}, whole=whole)


class _RaggedRow(Exception):
    def __init__(self, line: int, cells: int) -> None:
        self.line, self.cells = line, cells


def _possible_types(columns: Sequence[str]) -> dict[str, list[pa.DataType]]:
    exact = [pa.int64(), pa.string()]
    return {name: exact if is_identifier(name) else list(WIDER) for name in columns}


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Whole rows, some megabytes at a time; at least one block."""
    block = file.read(BLOCK_BYTES)
    while True:
        rest = file.readline(HEAD_BYTES)
        # A quoted cell may hold line breaks.
        quotes = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord('"')))
        while (quotes + rest.count(b'"')) % 2 and len(rest) < 2**16:
            if not (line := file.readline(HEAD_BYTES)):
                break
            rest += line
        if len(rest) >= HEAD_BYTES:
            raise InputError(f"has a line of over {HEAD_BYTES:,} bytes, the limit")
        yield block + rest
        if not (block := file.read(BLOCK_BYTES)):
            return


def _parse(
    block: bytes, layout: Layout, names: list[str], columns: Sequence[str]
) -> pa.Table:
    """The `columns` of a block as text, without comments and blank rows."""
    if b"#" in block and (block.startswith(b"#") or b"\n#" in block):
        block = _COMMENT.sub(rb"\1", block)
    if layout.separator == " ":
        block = _single_spaced(block)
    ragged = []

    def judge(row: Any) -> str:
        if not row.text.strip(f" \t\x1a{layout.separator}"):
            return "skip"
        ragged.append(row)
        return "error"

    def read(columns: Sequence[str]) -> pa.Table:
        return csv.read_csv(
            pa.BufferReader(block or b"\n"),
            csv.ReadOptions(column_names=names, use_threads=thread_count() > 1),
            csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=b'"' in block,
                invalid_row_handler=judge,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()),
                include_columns=columns,
                null_values=MISSING,
                strings_can_be_null=True,
            ),
        )

    try:
        table = read(columns)
    except pa.ArrowInvalid as error:
        if ragged:
            lines, text = block.splitlines(), ragged[0].text.encode().splitlines()[0]
            raise _RaggedRow(lines.index(text) + 1, ragged[0].actual_columns) from None
        if "UTF8" in str(error):
            raise InputError("is not UTF-8 text; save it as UTF-8") from None
        raise
    if all(column.null_count for column in table.columns):
        # A row is blank only if the columns that were not asked for are blank too.
        cells = table if len(columns) == len(names) else read(names)
        table = table.filter(reduce(pc.or_, map(pc.is_valid, cells.columns)))
    return table


def _single_spaced(block: bytes) -> bytes:
    """One space between cells, and none at either end of a line."""
    text = np.frombuffer(b"\n" + block.replace(b"\t", b" ") + b"\n", np.uint8)
    blank = text <= ord(" ")
    keep = np.append((text[:-1] != ord(" ")) | ~blank[1:], True)
    text = text[keep]
    leading = (text[1:] == ord(" ")) & (text[:-1] < ord(" "))
    return text[1:][~leading].tobytes()


def _lines_before(opener: Callable[[], IO[bytes]], position: int) -> int:
    with opener() as file:
        sizes = (
            min(BLOCK_BYTES, position - n) for n in range(0, position, BLOCK_BYTES)
        )
        return sum(file.read(size).count(b"\n") for size in sizes)
