"""Turning columns of text into numbers, where that loses nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from firstrung.numerics.threads import thread_map
from firstrung.tables.names import is_identifier

_NOTHING = r"nan null none na n/a #n/a <na> masked indef \nodata \n ... - -- --- ----"
# In any letter case.
MISSING = ["", *_NOTHING.split(), "\N{EN DASH}", "\N{EM DASH}"]
_PROBE = 64
# A column has the first type that can hold every sort of cell in it, and else is text.
_SORTS = {
    pa.int64(): {"integer", "long integer"},
    pa.float64(): {"integer", "float"},
    pa.bool_(): {"truth"},
}


def cleaned(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without padding, typeset minus signs and words for nothing."""
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
    missing = pc.is_in(pc.ascii_lower(text), pa.array(MISSING, text.type))
    return pc.if_else(missing, None, text)


def parse(text: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """`text` as `kind`, unless a cell is neither that nor missing."""
    # Cleaning and a failing cast are slow, so a few cells go first.
    for spell in (lambda cells: cells, cleaned):
        try:
            spell(text[:_PROBE]).cast(kind)
            return spell(text).cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def settle_types(
    pieces: Iterable[pa.Table], exact: Collection[str] = ()
) -> dict[str, pa.DataType]:
    """The type that suits all the pieces, for each column that need not stay text.

    A column in `exact` also stays text if its zeros may mean something: if they lead,
    or if they trail while the number of decimals varies, as in 1.10 beside 1.2.
    """
    sorts: dict[str, set[str]] = defaultdict(set)
    decimals: dict[str, set[int]] = defaultdict(set)
    padded = set()
    for piece in pieces:
        for name, text in zip(piece.column_names, piece.columns, strict=True):
            if "label" in sorts[name] or text.null_count == len(text):
                continue
            sorts[name].add(sort := _sort(name, text))
            if sort == "float" and name in exact:
                decimals[name] |= _decimals(text)
                if _any(text, r"^\s*-?0\d"):
                    sorts[name].add("label")
                if _any(text, r"\.\d+0\s*$"):
                    padded.add(name)
    return {
        name: kind
        for kind, allowed in reversed(_SORTS.items())
        for name, found in sorts.items()
        if (found - {"NA"} or found) <= allowed  # NA is a gap only beside values.
        and not (name in padded and len(decimals[name]) > 1)
    }


def with_types(table: pa.Table, types: Mapping[str, pa.DataType]) -> pa.Table:
    def typed(name: str) -> pa.ChunkedArray:
        return parse(table[name], types[name]) if name in types else table[name]

    names = table.column_names
    return pa.table(thread_map(typed, names), names) if types else table


def _sort(name: str, text: pa.ChunkedArray) -> str:
    """What the cells are. A label, such as 007, would not survive as a number."""
    if (integers := parse(text, pa.int64())) is not None:
        if integers.null_count == len(text):
            is_nan = pc.all(pc.equal(pc.utf8_lower(text), "nan")).as_py()
            return "float" if is_nan and not is_identifier(name) else "NA"
        if _any(text, r"^\s*-?0[\dxX]"):
            return "label"
        return "long integer" if _is_long(integers) else "integer"
    if is_identifier(name):
        return "label"
    if (floats := parse(text, pa.float64())) is not None:
        rounded = _is_long(floats) and _any(text, r"^\s*-?\d{16,}\s*$")
        return "label" if rounded else "float"
    return "label" if parse(text, pa.bool_()) is None else "truth"


def _any(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _is_long(numbers: pa.ChunkedArray) -> bool:
    """Whether a float could not hold every integer of this size."""
    return any(abs(end or 0) >= 2**53 for end in pc.min_max(numbers).as_py().values())


def _decimals(text: pa.ChunkedArray) -> set[int]:
    text = pc.ascii_trim_whitespace(text)
    point = pc.find_substring(text, ".")
    counts = pc.subtract(pc.binary_length(text), point)
    return set(counts.filter(pc.greater_equal(point, 0)).unique().to_pylist())
