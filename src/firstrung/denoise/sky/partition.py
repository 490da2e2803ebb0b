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
# A crowded margin is thinned to as many stars as the region has, or to this many.
_LEAST_MARGIN = 20_000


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

    regions = {}
    for name, own, margin in _regions(rows, most_rows):
        if not parallaxes([own, *margin]):  # Any prior can flag these rows.
            cell = int(cells[1].argmax()) + UNPLACED
            margin = [(cell, cell + 1)]
        margin = [span for span in margin if parallaxes([span])]
        wanted = max(parallaxes([own]), _LEAST_MARGIN)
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


def _regions(rows: _Counter, most_rows: int) -> Iterator[tuple[str, Span, list[Span]]]:
    """Each name, with its cells and its margin."""
    if rows([everything := (UNPLACED, CELLS)]) <= most_rows:
        yield "all", everything, []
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
            yield f"order{order}_pixel{pixel}", own, _margin(order, pixel)


def _span(order: int, pixel: int) -> Span:
    size = 4 ** (ORDER - order)
    return pixel * size, (pixel + 1) * size


def _margin(order: int, pixel: int) -> list[Span]:
    finer = min(order + _MARGIN_ORDERS, ORDER)
    size = 4 ** (finer - order)
    inside = np.arange(pixel * size, (pixel + 1) * size)
    near = healpy.get_all_neighbours(2**finer, inside, nest=True)
    return [_span(finer, p) for p in np.setdiff1d(near[near >= 0], inside).tolist()]
