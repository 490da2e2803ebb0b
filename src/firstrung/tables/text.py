"""Delimited text, through pyarrow: CSV, TSV and tables separated by spaces."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from firstrung.errors import InputError
from firstrung.numerics.threads import thread_map
from firstrung.tables.cells import parse
from firstrung.tables.layout import NUMBER, SECOND_TABLE, Layout
from firstrung.tables.memory import as_text
from firstrung.tables.source import Pieces, Source, distinct

BLOCK_BYTES = 2**21
_WRITTEN_ROWS = 2**14
_NUMBER_CELL = rf"^\s*({NUMBER.pattern})\s*$"

Opener = Callable[[], pa.NativeFile]
logger = logging.getLogger(__name__)


def open_text(opener: Opener, layout: Layout) -> Source:
    """Every cell as the text that it is; an empty one is null."""
    names = distinct(layout.names)

    def pieces(columns: Sequence[str]) -> Pieces:
        yield pa.schema(dict.fromkeys(columns, pa.string())).empty_table()
        last = None
        for batch in _batches(opener, layout, names):
            last = batch[-1][-1].as_buffer() if len(batch) else last
            table = _without_comments(pa.table(batch), layout).select(columns)
            # Copied, as pyarrow sets a whole block's room aside for each column.
            table = pa.table(
                [pa.concat_arrays([c.combine_chunks()]) for c in table.columns], columns
            )
            try:
                table.validate(full=True)
            except pa.ArrowInvalid:
                raise InputError("is not UTF-8 text; save it as UTF-8") from None
            yield _with_points(table) if layout.decimal_comma else table
        # A quote that is left open in the last column swallows all further rows.
        lines, separator = bytes(last or b"").splitlines(), layout.separator.encode()
        if len(lines) > 1 and lines[-1].count(separator) == len(names) - 1:
            raise InputError(f"has a quote in column {names[-1]} that never closes")

    units = {n: unit for n, unit in zip(names, layout.units, strict=True) if unit}
    attrs = {"units": units} if units else {}
    return Source(names, pieces, attrs, headings=distinct(layout.headings))


def write_text(
    tables: Iterable[pa.Table],
    file: IO[bytes],
    separator: str,
    *,
    zipped: bool = False,
    quoted: bool = False,
) -> None:
    """Text is in quotes if `quoted`, and else only near a cell that needs them."""

    def render(table: pa.Table, header: bool = False) -> pa.Buffer:
        table = pa.table({n: _writable(n, table[n]) for n in table.column_names})

        def written(style: str) -> pa.Buffer:
            options = csv.WriteOptions(
                include_header=header, delimiter=separator, quoting_style=style
            )
            csv.write_csv(table, text := pa.BufferOutputStream(), options)
            return text.getvalue()

        try:
            text = written("needed" if quoted else "none")
        except pa.ArrowInvalid:
            text = written("needed")
        # Gzip members may follow one another, so each thread can pack its own.
        return pa.Codec("gzip", 1).compress(text) if zipped else text

    for number, table in enumerate(tables):
        if number == 0:
            file.write(render(table[:0], header=True))
        rows = range(0, len(table), _WRITTEN_ROWS)
        parts = [table.slice(row, _WRITTEN_ROWS) for row in rows]
        for first in range(0, len(parts), 16):
            file.writelines(thread_map(render, parts[first : first + 16]))


def _writable(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    return column if pa.types.is_primitive(column.type) else as_text(name, column)


def _batches(
    opener: Opener, layout: Layout, names: list[str]
) -> Iterator[pa.RecordBatch]:
    ragged = []

    def judge(row: Any) -> str:
        comment = row.text[:1] == "#" and len(row.text.strip().splitlines()) == 1
        if comment or not row.text.strip(f" \t\x1a`{layout.separator}"):
            return "skip"
        ragged.append(row)
        return "error"

    options = (
        csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES, use_threads=False),
        csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=True,
            invalid_row_handler=judge,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    file = opener()
    file.read(layout.start)
    try:
        for stream in _single_spaced(file) if layout.separator == " " else [file]:
            yield from csv.open_csv(stream, *options)
    except pa.ArrowInvalid as error:
        if ragged:
            raise _ragged(ragged[0], opener, layout.separator) from None
        if "straddl" in str(error):
            raise InputError(
                "has a line of over 1 MB, the limit, or a quote that never closes"
            ) from None
        if "Empty CSV" not in str(error):
            raise


def _without_comments(table: pa.Table, layout: Layout) -> pa.Table:
    """Drop blank rows, and those comments that have as many cells as a row.

    A line that starts with # and holds a number is a star whose name starts with #,
    unless it is a row that was turned into a comment: # before a number, in a column
    of numbers.
    """
    if all(column.null_count for column in table.columns):
        table = table.filter(reduce(pc.or_, map(pc.is_valid, table.columns)))
    hashed = pc.starts_with(table[0], "#").fill_null(False)
    if not pc.any(hashed).as_py():
        return table
    lines = table.filter(hashed)
    star = _matches(lines[0], r"^#\S") & (not layout.numbered)
    for column in lines.columns[1:]:
        star |= _matches(column, _NUMBER_CELL)
    struck = _matches(pc.utf8_ltrim(lines[0], "#"), _NUMBER_CELL) & layout.numbered
    comment = struck | _matches(lines[0], "^#+$") & (layout.separator == " ")
    if struck.any():
        logger.warning("%d rows that start with # are taken for comments", struck.sum())
    kept = ~hashed.to_numpy()
    kept[~kept] = star & ~comment
    return table.filter(kept)


def _with_points(table: pa.Table) -> pa.Table:
    """Decimal commas become points. Beside them, a point may group thousands."""
    columns = {}
    for name, text in zip(table.column_names, table.columns, strict=True):
        if (grouped := _matches(text, r"^\s*[-+]?[1-9]\d?\d?\.\d{3}\s*$")).any():
            raise InputError(
                f"column {name} has {text[grouped.argmax()]} among decimal commas; "
                "save with one decimal mark, and no thousands separators"
            )
        pointed = pc.replace_substring(text, ",", ".")
        columns[name] = text if parse(pointed, pa.float64()) is None else pointed
    return pa.table(columns)


def _matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy()


def _single_spaced(file: pa.NativeFile) -> Iterator[pa.BufferReader]:
    """Blocks of lines with one space between cells, and none at either end."""
    lines = io.BufferedReader(file)
    while block := lines.read(BLOCK_BYTES) + lines.readline():
        text = np.frombuffer(b"\n" + block + b"\n", np.uint8).copy()
        free = ~np.logical_xor.accumulate(text == ord('"')) if b'"' in block else True
        text[(text == ord("\t")) & free] = ord(" ")
        space = (text == ord(" ")) & free
        text = text[np.append(~space[:-1] | (text[1:] > ord(" ")), True)]
        leading = (text[1:] == ord(" ")) & (text[:-1] < ord(" "))
        yield pa.BufferReader(text[1:][~leading].tobytes())


def _ragged(row: Any, opener: Opener, separator: str) -> InputError:
    words = row.text.splitlines()[0].split()
    with io.TextIOWrapper(opener(), "utf-8", "replace") as lines:
        line = next((n for n, s in enumerate(lines, 1) if s.split() == words), "?")
    fault = (
        f"line {line} has {row.actual_columns} cells, but the header names "
        f"{row.expected_columns} columns"
    )
    cells = [cell.strip() for cell in row.text.split(separator)]
    if len(cells) > 1 and not any(map(NUMBER.fullmatch, cells)):
        fault += f"; if the file {SECOND_TABLE.replace(';', ',')}"
    return InputError(fault)
