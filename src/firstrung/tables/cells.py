"""Turning columns of text into numbers, where that loses nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from firstrung.tables.names import is_identifier

_NOTHING = "nan NaN NAN null NULL Null None NA N/A n/a #N/A <NA> - -- --- ... INDEF"
MISSING = ["", *_NOTHING.split()]
_PROBE = 64


def cleaned(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without padding, typeset minus signs and words for nothing."""
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
    return pc.if_else(pc.is_in(text, pa.array(MISSING, text.type)), None, text)


def parse(
    text: pa.ChunkedArray, kind: pa.DataType, decimal_comma: bool = False
) -> pa.ChunkedArray | None:
    """`text` as `kind`, unless a cell is neither that nor missing."""
    if decimal_comma and pa.types.is_floating(kind):
        # Beside decimal commas a point may group thousands, so it makes no number.
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    # Cleaning and a failing cast are slow, so a few cells go first.
    for spell in (lambda cells: cells, cleaned):
        try:
            spell(text[:_PROBE]).cast(kind)
            return spell(text).cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def typed(name: str, text: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray:
    """As integers, floats or truth values. Labels, such as 007, stay text."""
    if (integers := parse(text, pa.int64())) is not None:
        if text.null_count < integers.null_count == len(text):  # Only words.
            is_nan = pc.all(pc.equal(pc.utf8_lower(text), "nan")).as_py()
            return text.cast(pa.float64()) if is_nan else text
        return text if _any(text, r"^\s*-?0[\dxX]") else integers
    if is_identifier(name):
        return text
    if (floats := parse(text, pa.float64(), decimal_comma)) is not None:
        return text if _is_long(floats) and _any(text, r"^\s*-?\d{16,}\s*$") else floats
    return text if (truths := parse(text, pa.bool_())) is None else truths


def settle_types(
    pieces: Iterable[pa.Table], decimal_comma: bool, exact: Collection[str]
) -> dict[str, pa.DataType]:
    """The type that suits all the pieces, for each column that need not stay text.

    A column in `exact` also stays text if its zeros may mean something: if they lead,
    or if they trail while the number of decimals varies, as in 1.10 beside 1.2.
    """
    kinds: dict[str, set[pa.DataType]] = defaultdict(set)
    decimals: dict[str, set[int]] = defaultdict(set)
    padded, long, worded = set(), set(), set()
    for piece in pieces:
        for name, text in zip(piece.column_names, piece.columns, strict=True):
            if pa.string() in kinds[name] or text.null_count == len(text):
                continue
            column = typed(name, text, decimal_comma)
            if column.type == pa.string() and cleaned(text).null_count == len(text):
                worded.add(name)  # Other pieces show whether NA is a gap or a word.
                continue
            kinds[name].add(column.type)
            if column.type == pa.int64() and _is_long(column):
                long.add(name)
            if column.type == pa.float64() and name in exact:
                decimals[name] |= _decimals(text, decimal_comma)
                if _any(text, r"^\s*-?0\d"):
                    kinds[name].add(pa.string())
                elif _any(text, r"[.,]\d+0\s*$"):
                    padded.add(name)
    types = {}
    for name, found in kinds.items():
        if found == {pa.int64(), pa.float64()} and name not in long:
            found = {pa.float64()}
        elif not found and name not in worded:
            found = {pa.int64()}
        if len(found) == 1 and not (name in padded and len(decimals[name]) > 1):
            types[name] = found.pop()
    return {name: kind for name, kind in types.items() if kind != pa.string()}


def first_non_number(text: pa.ChunkedArray) -> int:
    """The row of the first cell that `parse` cannot read as a float."""
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        if parse(text[low:middle], pa.float64()) is None:
            high = middle
        else:
            low = middle
    return low


def _any(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _is_long(numbers: pa.ChunkedArray) -> bool:
    """Whether a float could not hold every integer of this size."""
    return any(abs(end or 0) >= 2**53 for end in pc.min_max(numbers).as_py().values())


def _decimals(text: pa.ChunkedArray, decimal_comma: bool) -> set[int]:
    text = pc.ascii_trim_whitespace(text)
    mark = pc.find_substring(text, "," if decimal_comma else ".")
    counts = pc.subtract(pc.binary_length(text), mark).filter(pc.greater_equal(mark, 0))
    return set(counts.unique().to_pylist())
