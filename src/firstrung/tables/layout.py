"""Finding the header, the separator and the decimal mark of a text table."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from firstrung.errors import InputError
from firstrung.tables.units import is_unit

HEAD_BYTES = 2**20
_SAMPLE_LINES = 200
_SEPARATORS = "\t;|, "
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eEdD][-+]?\d+)?|nan|NaN|null")
_NAME_AND_UNIT = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")


@dataclass(frozen=True)
class Layout:
    """`start` is the byte at which the rows begin."""

    separator: str
    names: list[str]
    units: list[str]
    decimal_comma: bool
    start: int


def find_layout(head: bytes) -> Layout:
    """The layout of the table that begins with `head`.

    The header is the last line of names, as wide as most rows, above the first row
    with a number. So titles and banners may precede it, and it may be a comment.
    """
    raw = head.splitlines(keepends=True)
    if len(head) >= HEAD_BYTES:
        raw.pop()
    elif not head.strip():
        raise InputError("is empty")
    lines: dict[int, str] = {}
    uncommented = 0
    for number, line in enumerate(raw):
        if (text := line.decode("utf-8-sig", "replace").strip("\r\n")).strip():
            lines[number] = text
            uncommented += not text.startswith("#")
            if uncommented == _SAMPLE_LINES:
                break
    for separator in _SEPARATORS:
        if layout := _with_separator(separator, lines, raw, narrowest=2):
            return layout
    if layout := _with_separator(",", lines, raw, narrowest=1):
        return layout
    raise InputError(
        "has no header in its first megabyte: expected a line of column names, as many "
        "as each row has cells, separated by commas, semicolons, tabs, bars or spaces"
    )


def _with_separator(
    separator: str, lines: dict[int, str], raw: list[bytes], narrowest: int
) -> Layout | None:
    cells = {number: _split(line, separator) for number, line in lines.items()}
    body = [n for n, line in lines.items() if line[0] != "#" and any(cells[n])]
    if not body:
        return None
    widths = Counter(len(cells[number]) for number in reversed(body))
    width = widths.most_common(1)[0][0]
    rows = [
        number
        for number in body
        if len(cells[number]) == width and any(map(_NUMBER.fullmatch, cells[number]))
    ]
    if width < narrowest or (not rows and len(body) > 1 and separator == " "):
        return None
    above = [n for n in lines if not rows or n < rows[0]]
    headers = [n for n in above if len(cells[n]) == width and _are_names(cells[n])]
    headers = [number for number in headers if number in body] or headers
    if not headers or (width == 1 and not rows and len(body) > 1):
        return None
    last = header = headers[-1] if rows else headers[0]
    names, units = map(list, zip(*map(_name_and_unit, cells[header]), strict=True))
    for number in (number for number in above if number > header):
        if len(cells[number]) == width and _are_units(cells[number]):
            units = [cell.strip("[]()") for cell in cells[number]]
        elif number in body and not _is_rule(cells[number]):
            break
        last = number
    numbers = [cell for n in rows for cell in cells[n] if _NUMBER.fullmatch(cell)]
    marks = set("".join(numbers)) & set(".,")
    start = sum(map(len, raw[: last + 1]))
    return Layout(separator, names, units, marks == {","}, start)


def _split(line: str, separator: str) -> list[str]:
    line = line.lstrip("#")
    if separator == " ":
        line = line.replace("\t", " ").strip()
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _name_and_unit(cell: str) -> tuple[str, str]:
    match = _NAME_AND_UNIT.fullmatch(cell)
    return (match[1], match[2]) if match and is_unit(match[2]) else (cell, "")


def _are_names(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return (
        2 * len(filled) >= len(cells) + (len(cells) > 2)
        and not any(map(_NUMBER.fullmatch, filled))
        and not _is_rule(cells)
        and not _are_units(cells)
    )


def _are_units(cells: list[str]) -> bool:
    filled = [cell.strip("[]()") for cell in cells if cell.strip("-")]
    units = [cell for cell in filled if is_unit(cell)]
    if set(units) == {"mag"}:  # A column's name as well as a unit.
        return units == filled and len(cells) + len(filled) > 3
    return 2 * len(units) >= len(filled) > 0


def _is_rule(cells: list[str]) -> bool:
    return not "".join(cells).strip("-=+ ")
