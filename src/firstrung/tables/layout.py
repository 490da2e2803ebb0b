"""Finding the header, the separator and the decimal mark of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from firstrung.errors import InputError
from firstrung.tables.cells import MISSING
from firstrung.tables.units import is_unit

HEAD_BYTES = 2**20
NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eEdD][-+]?\d+)?|nan|NaN|null")
SECOND_TABLE = "holds more than one table; save the one with stars alone"
_SAMPLE_LINES = 200
_SEPARATORS = "\t;|, "
_NAME_AND_UNIT = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")


@dataclass(frozen=True)
class Layout:
    """How the rows are written.

    Attributes:
        headings: the names as they stand in the header, with any unit.
        start: the byte at which the rows begin.
        numbered: whether the first column holds numbers, so that no name there
            starts with #.
    """

    separator: str
    headings: list[str]
    names: list[str]
    units: list[str]
    start: int
    numbered: bool
    decimal_comma: bool = False


@dataclass(frozen=True)
class _Line:
    cells: list[str]
    numbers: list[str]
    comment: bool
    end: int


def find_layout(head: bytes) -> Layout:
    """The layout of the table that begins with `head`.

    The header is the last line of names, as wide as most rows, above the first row
    with a number. So titles and banners may precede it, and it may be a comment. The
    separator is the one that finds the most numbers below such a header.
    """
    if not head.strip():
        raise InputError("is empty")
    raw = head.splitlines(keepends=True)[: -1 if len(head) >= HEAD_BYTES else None]
    plain = [n for n, line in enumerate(raw) if line.strip() and line[:1] != b"#"]
    raw = raw[: plain[_SAMPLE_LINES] if len(plain) > _SAMPLE_LINES else None]
    csv.field_size_limit(max(HEAD_BYTES, csv.field_size_limit()))
    found = [f for s in _SEPARATORS if (f := _with_separator(s, raw, narrowest=2))]
    best = max(found, key=lambda option: option[0], default=None)
    if best := best or _with_separator(",", raw, narrowest=1):
        _, layout, above = best
        for names, row in pairwise(line for line in above if len(line.cells) > 2):
            if len(row.cells) == len(names.cells) < 2 * len(row.numbers):
                raise InputError(SECOND_TABLE)
        return layout
    raise InputError(
        "has no header in its first megabyte: expected a line of column names, as many "
        "as each row has cells, separated by commas, semicolons, tabs, bars or spaces"
    )


def _with_separator(
    separator: str, raw: list[bytes], narrowest: int
) -> tuple[int, Layout, list[_Line]] | None:
    """How many numbers it finds, the layout, and the lines above the header."""
    lines = list(_split(raw, separator))
    body = [line for line in lines if not line.comment]
    if not body:
        return None
    width = Counter(len(line.cells) for line in reversed(body)).most_common(1)[0][0]
    rows = [line for line in body if len(line.cells) == width and line.numbers]
    if width < narrowest or (
        not rows and len(body) > 1 and (separator == " " or width == 1)
    ):
        return None
    # A spreadsheet pads a title, which may hold a number, with empty cells.
    rows = [row for row in rows if 2 * row.cells.count("") < width] or rows
    above = [line for line in lines if not rows or line.end < rows[0].end]
    headers = [h for h in above if len(h.cells) == width and _are_names(h.cells)]
    headers = [line for line in headers if not line.comment] or headers
    # A star that has only words and gaps looks like a line of names.
    headers = [line for line in headers if not _has_gap(line.cells[1:])] or headers
    if not headers:
        return None
    last = header = headers[-1] if rows else headers[0]
    names, units = map(list, zip(*map(_name_and_unit, header.cells), strict=True))
    for line in (line for line in above if line.end > header.end):
        if len(line.cells) == width and _are_units(line.cells):
            units, last = [cell.strip("[]()") for cell in line.cells], line
        elif _is_rule(line.cells):
            last = line
        elif not line.comment:
            break
    numbers = [number for row in rows for number in row.numbers]
    firsts = [row.cells[0] for row in rows if row.cells[0]]
    numbered = bool(firsts) and all(map(NUMBER.fullmatch, firsts))
    comma = set("".join(numbers)) & set(".,") == {","}
    layout = Layout(separator, header.cells, names, units, last.end, numbered, comma)
    return len(numbers), layout, [line for line in body if line.end < header.end]


def _split(raw: list[bytes], separator: str) -> Iterator[_Line]:
    """The lines that are not blank. A quoted cell may run over several."""
    texts = [line.decode("utf-8-sig", "replace") for line in raw]
    bare = (text.lstrip("#") for text in texts)
    if separator == " ":  # Here any word of a comment could open a quote.
        words = (t.lstrip("#").replace('"', "") if t[:1] == "#" else t for t in texts)
        bare = (text.replace("\t", " ").strip() for text in words)
    reader = csv.reader(bare, delimiter=separator, skipinitialspace=True)
    first = end = 0
    for record in reader:
        end += sum(map(len, raw[first : reader.line_num]))
        if any(cells := [cell.strip() for cell in record]):
            numbers = list(filter(NUMBER.fullmatch, cells))
            yield _Line(cells, numbers, texts[first].startswith("#"), end)
        first = reader.line_num


def _name_and_unit(cell: str) -> tuple[str, str]:
    match = _NAME_AND_UNIT.fullmatch(cell)
    return (match[1], match[2]) if match and is_unit(match[2]) else (cell, "")


def _are_names(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip("-")]
    return (
        2 * len(filled) >= len(cells) + (len(cells) > 2)
        and not any(map(NUMBER.fullmatch, filled))
        and not _is_rule(cells)
        and not _are_units(cells)
    )


def _are_units(cells: list[str]) -> bool:
    filled = [cell.strip("[]()") for cell in cells if cell.strip("-")]
    units = [cell for cell in filled if is_unit(cell)]
    if set(units) == {"mag"}:  # A column's name as well as a unit.
        return units == filled and len(cells) + len(filled) > 3
    return 2 * len(units) >= len(filled) > 0


def _has_gap(cells: list[str]) -> bool:
    return any(cell.lower() in MISSING for cell in cells)


def _is_rule(cells: list[str]) -> bool:
    return not "".join(cells).strip("-=+: ")
