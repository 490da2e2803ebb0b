"""Cutting the sky into HEALPix pixels that each hold no more than so many stars."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import healpy
import numpy as np

from firstrung.denoise.sky.plan import (
    CELL,
    CELLS,
    ORDER,
    UNPLACED,
    Plan,
    Region,
    Span,
    overlaps,
)
from firstrung.denoise.sky.sorting import check_alike
from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.tables.read import read_table

# A margin is one pixel wide at this many orders finer: an eighth of the region's side.
_MARGIN_ORDERS = 3
# A sparse region's margin is widened until its prior has this many stars to learn from,
# or a quarter of a full region's. A crowded margin is thinned to the region's number,
# but not below this one.
_ENOUGH = 20_000
_EVERYTHING = UNPLACED, CELLS


def plan_regions(
    counts: Mapping[str, PathLike], tables: Sequence[str], most_rows: int
) -> Plan:
    """From each part's `counts`, as `sort_tables` wrote them for all the `tables`."""
    cells = np.zeros((2, CELLS - UNPLACED), np.int64)
    extents, contents = {}, []
    for part, path in counts.items():
        table = read_table(path)
        cells[:, table[CELL] - UNPLACED] += table[["rows", "parallaxes"]].to_numpy().T
        extents[part] = table[CELL].min(), table[CELL].max()
        contents += table.attrs["contents"].items()
    if [name for name, _ in contents] != list(tables):
        raise InputError("the tables changed while they were being read; run again")
    check_alike(dict(contents))
    rows, parallaxes = map(_Counter, cells)
    if not cells[1].any():
        raise InputError(f"{tables[0]}: no row has a parallax with a positive error")

    regions, enough = {}, min(_ENOUGH, most_rows // 4)
    for name, own, margins in _regions(rows, most_rows):
        margin = next(
            (near for near in margins if parallaxes([own, *near]) >= enough),
            _without(own, [_EVERYTHING]),
        )
        margin = [span for span in margin if parallaxes([span])]
        wanted = max(parallaxes([own]), min(_ENOUGH, most_rows))
        share = wanted / max(parallaxes(margin), wanted)
        parts = [p for p, ends in extents.items() if overlaps(*ends, [own, *margin])]
        regions[name] = Region(own, rows([own]), tuple(margin), share, tuple(parts))
    return Plan(regions)


class _Counter:
    """The sum over any spans of a number for each cell."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.below = np.concatenate([[0], numbers.cumsum()])

    def __call__(self, spans: Iterable[Span]) -> int:
        ends = np.array(list(spans), int).reshape(-1, 2) - UNPLACED
        return int(np.diff(self.below[ends]).sum())


def _regions(
    rows: _Counter, most_rows: int
) -> Iterator[tuple[str, Span, Iterable[list[Span]]]]:
    """Each name, with its cells and ever wider margins."""
    if rows([_EVERYTHING]) <= most_rows:
        yield "all", _EVERYTHING, []
        return
    if rows([unplaced := (UNPLACED, 0)]):
        yield "unplaced", unplaced, []
    waiting = [(0, pixel) for pixel in reversed(range(12))]
    while waiting:
        order, pixel = waiting.pop()
        count = rows([own := _span(order, pixel)])
        if count > most_rows and order < ORDER:
            waiting += [(order + 1, 4 * pixel + child) for child in (3, 2, 1, 0)]
        elif count:
            yield f"order{order}_pixel{pixel}", own, _margins(order, pixel)


def _span(order: int, pixel: int) -> Span:
    size = 4 ** (ORDER - order)
    return pixel * size, (pixel + 1) * size


def _margins(order: int, pixel: int) -> Iterator[list[Span]]:
    """The rest of the pixels that hold or touch this one, at ever coarser orders."""
    start, stop = own = _span(order, pixel)
    for level in range(min(order + _MARGIN_ORDERS, ORDER), -1, -1):
        size = 4 ** (ORDER - level)
        inside = np.arange(start // size, (stop - 1) // size + 1)
        near = healpy.get_all_neighbours(2**level, inside, nest=True)
        pixels = np.union1d(near[near >= 0], inside).tolist()
        yield _without(own, [_span(level, other) for other in pixels])


def _without(own: Span, spans: Iterable[Span]) -> list[Span]:
    return [
        (first, last)
        for start, stop in spans
        for first, last in ((start, min(stop, own[0])), (max(start, own[1]), stop))
        if first < last
    ]
