"""Turning columns of text into numbers."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

_NOTHING = "nan NaN NAN null NULL Null None NA N/A n/a #N/A <NA> - -- --- ... INDEF"
MISSING = ["", *_NOTHING.split()]
# The types to try, in order; each with those that can hold all that it can.
WIDER = {
    pa.int64(): [pa.int64(), pa.float64(), pa.string()],
    pa.float64(): [pa.float64(), pa.string()],
    pa.bool_(): [pa.bool_(), pa.string()],
    pa.string(): [pa.string()],
}
_PROBE = 64


def convert(
    text: pa.ChunkedArray, types: list[pa.DataType], decimal_comma: bool = False
) -> pa.ChunkedArray:
    """`text` as the first of `types` that loses nothing; else as it is."""
    for kind in types:
        if kind == pa.string():
            break
        # A failing cast is slow, so a few cells go first.
        if _cast(text[:_PROBE], kind, decimal_comma) is None:
            continue
        if (numbers := _cast(text, kind, decimal_comma)) is not None:
            return text if kind == pa.int64() and _zero_padded(text) else numbers
    return text


def first_non_number(text: pa.ChunkedArray) -> int:
    """The row of the first cell that `convert` cannot read as a float."""
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        if _cast(text[low:middle], pa.float64(), False) is None:
            high = middle
        else:
            low = middle
    return low


def _cast(
    text: pa.ChunkedArray, kind: pa.DataType, decimal_comma: bool
) -> pa.ChunkedArray | None:
    if decimal_comma:
        # Beside decimal commas a point may group thousands, so it makes no number.
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    for spelling in _spellings(text):
        try:
            pc.cast(spelling[:_PROBE], kind)
            return pc.cast(spelling, kind)
        except pa.ArrowInvalid:
            continue
    return None


def _spellings(text: pa.ChunkedArray) -> Iterator[pa.ChunkedArray]:
    """As it is; then without padding, typeset minus signs and words for nothing."""
    yield text
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
    yield pc.if_else(pc.is_in(text, pa.array(MISSING, text.type)), None, text)


def _zero_padded(text: pa.ChunkedArray) -> bool:
    """Whether these are labels, such as 007, that a number would not keep."""
    padded = pc.and_(pc.starts_with(text, "0"), pc.greater(pc.binary_length(text), 1))
    return bool(pc.any(padded).as_py())
