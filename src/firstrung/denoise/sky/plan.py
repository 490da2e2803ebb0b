"""The regions of a sky, and where their stars are to be found.

A cell is a HEALPix pixel of order 10 (3.4 arcmin), nested, in the ICRS. Any pixel of a
lower order is then one span of cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from firstrung.stored import Stored

ORDER = 10
CELLS = 12 * 4**ORDER
CELL = f"healpix_{ORDER}"
UNPLACED = -1  # The cell of a star without a position.

# The first cell, and one past the last.
Span = tuple[int, int]


@dataclass(frozen=True)
class Region:
    """A HEALPix pixel, the whole sky, or the stars without a position.

    Attributes:
        margin: the cells around it, in order, whose stars help to fit its prior.
        margin_share: the share of those stars that is used.
        parts: the sorted files that may hold stars of it or of its margin.
    """

    cells: Span
    rows: int
    margin: tuple[Span, ...]
    margin_share: float
    parts: tuple[str, ...]


@dataclass(frozen=True)
class Plan(Stored):
    FORMAT: ClassVar[str] = "firstrung-sky-plan"

    regions: dict[str, Region]


def overlaps(first: int, last: int, spans: Sequence[Span]) -> bool:
    """Whether any cell from `first` to `last` is in one of the spans."""
    return any(start <= last and first < stop for start, stop in spans)
