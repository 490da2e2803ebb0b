"""The two scans of a field: over its whole diagram, and closely about the best tip."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import log

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.colour import BLUEST
from firstrung.errors import FitError
from firstrung.tip.galaxy.curve import Curve
from firstrung.tip.galaxy.diagram import Diagram, Grid
from firstrung.tip.galaxy.model import NAMES
from firstrung.tip.galaxy.priors import (
    CLOSE_BLUR,
    EXPECTED,
    Expected,
    Prior,
    expected_levels,
)
from firstrung.tip.galaxy.scan import Trial, scan
from firstrung.tip.galaxy.settings import GUESS_REACH, LEAST_DEPTH

# The wide scan's rows and trial tips are this far apart, in mag. They reach past both
# ends of the table, so that "the tip is not in it" is compared like any other tip.
_ROW, _BEYOND = 0.125, 1.25
_LEAST_HEIGHT = 0.15  # Of the table above a tip that it shows.
# The model knows nothing below the red clump. So the wide scan ends this far below the
# hundredth star, and goes deeper only if it has not enough room below the best tip.
_FIRST_DEPTH, _ROOM, _MOST_SPAN = 2.5, 2.0, 8.0
# The close scan's rows within 0.4 mag of the tip and beyond, and its trial tips.
_CLOSE_ROW, _FAR_ROW, _CLOSE_STEP, _CLOSE_REACH = 0.025, 0.1, 0.02, 0.6
_LEVEL, _CLUMP_LEVEL, _POOR_COLOUR, _POOR_SLOPE, _YOUNG_SHARE = map(
    NAMES.index, ("level", "clump_level", "poor_colour", "poor_slope", "young_share")
)


@dataclass(frozen=True)
class Scan:
    diagram: Diagram
    grid: Grid
    prior: Prior
    trials: list[Trial]

    @property
    def curve(self) -> Curve:
        edges = self.grid.edges.tolist()
        return Curve.of(
            [trial.tip for trial in self.trials],
            [trial.evidence for trial in self.trials],
            (edges[0] + _LEAST_HEIGHT, edges[-1] - LEAST_DEPTH),
        )

    def best(self, guess: float | None = None) -> Trial:
        """The likeliest trial; within reach of `guess`, if any is."""
        near = [t for t in self.trials if guess and abs(t.tip - guess) <= GUESS_REACH]
        return max(near or self.trials, key=lambda trial: trial.evidence)


def wide_scan(
    diagram: Diagram, shape: Mapping[str, Expected], guess: float | None, *, named: bool
) -> Scan:
    """Trial tips over the whole diagram, in coarse rows.

    A colour that is not `named` is scaled until the bluer giants have the usual V−I.
    Colours that show no giant branch are set aside, and the scan's diagram has none.
    """
    mag = diagram.mag
    end = mag[min(100, len(mag) - 1)] + _FIRST_DEPTH
    end = min(
        diagram.end, end if guess is None else max(end, guess + GUESS_REACH + _ROOM)
    )
    found = _scan_to(diagram, shape, end)
    while end < diagram.end and not _has_room(found.curve, end):
        end = min(diagram.end, end + 1)
        found = _scan_to(diagram, shape, end)
    slope = EXPECTED["poor_slope"]
    upright = found.best(guess).point[_POOR_SLOPE] < slope.mean - 4 * slope.width
    if upright and diagram.colour is not None:
        return wide_scan(replace(diagram, colour=None), shape, guess, named=named)
    if named or diagram.colour is None:
        return found
    usual = BLUEST + np.exp(EXPECTED["poor_colour"].mean)
    own = BLUEST + np.exp(found.best(guess).point[_POOR_COLOUR])
    return _scan_to(
        replace(diagram, pivot=float(diagram.pivot * own / usual)), shape, end
    )


def _has_room(curve: Curve, end: float) -> bool:
    return curve.probability(curve.shown[0], end - _ROOM) > 0.99


def _scan_to(diagram: Diagram, shape: Mapping[str, Expected], end: float) -> Scan:
    rows = int(min(end - diagram.mag[0], _MOST_SPAN) / _ROW)
    if rows * _ROW < _LEAST_HEIGHT + LEAST_DEPTH:
        raise FitError(f"shows no tip: nearly all of its stars are at {end:.2f} mag")
    middle, beyond = end - 1.5, round(_BEYOND / _ROW)
    grid = diagram.grid(end + _ROW * np.arange(-rows, 1), middle)
    levels = expected_levels(diagram.stars_between(middle - 1, middle + 1) / 2)
    prior = Prior.of(EXPECTED | levels | diagram.losses | dict(shape))
    tips = end + _ROW * np.arange(-rows - beyond, beyond + 1)
    fresh = {*range(len(tips) - 1, 0, -3), 0}
    starts = [
        (index, _start(diagram, prior, tips[index], end)) for index in sorted(fresh)
    ]
    starts += [(index, _young(start)) for index, start in starts[1::2]]
    return Scan(
        diagram, grid, prior, scan(grid, prior, tips, starts, depth=20, tolerance=0.1)
    )


def _start(diagram: Diagram, prior: Prior, tip: float, end: float) -> NDArray:
    """The prior's mean, with as many giants as there are stars below `tip`."""
    first = max(min(tip, end - 1), diagram.mag[0])
    level = log(diagram.stars_between(first, first + 1) / 1.4 + 1)
    if tip > end - LEAST_DEPTH:  # Those stars are then the asymptotic giants.
        level += 1.5
    point = prior.mean.copy()
    point[[_LEVEL, _CLUMP_LEVEL]] += level - point[_LEVEL]
    return point


def close_scan(wide: Scan, centre: Trial, half_width: float) -> Scan:
    """With fine rows, and only the stars within `half_width` of `centre`.

    So the edge itself measures the tip, and not the shape of the branch far below it.
    """
    diagram, close = wide.diagram, _CLOSE_ROW * np.arange(-16, 17)
    far = close[-1] + _FAR_ROW * np.arange(1, 30)
    offsets = np.concatenate([-far[::-1], close, far])
    edges = centre.tip + offsets[np.abs(offsets) < half_width + 1e-6]
    edges = edges[(edges >= diagram.mag[0]) & (edges <= diagram.end)]
    grid = diagram.grid(edges, wide.grid.cells.middle)
    steps = round(min(_CLOSE_REACH, 0.8 * half_width) / _CLOSE_STEP)
    tips = centre.tip + _CLOSE_STEP * np.arange(-steps, steps + 1)
    # The stars above the tip can be shared out in more than one way.
    fresh = _start(diagram, wide.prior, centre.tip, diagram.end)
    prior = Prior.of({**wide.prior.expected, "blur": CLOSE_BLUR})
    like = replace(wide, grid=grid, prior=prior)
    return rescan(like, tips, centre.point, fresh, _young(fresh))


def _young(start: NDArray) -> NDArray:
    """A start from which the asymptotic giants have hardly any onset."""
    young = start.copy()
    young[_YOUNG_SHARE] = 2.0
    return young


def rescan(like: Scan, tips: NDArray, start: NDArray, *others: NDArray) -> Scan:
    """`like`, with new trials at `tips`.

    Climbs set out from `start` at tips that include both ends, so that the trials span
    them all. The `others` are further starts, about the middle.
    """
    shares = np.array([0, 0.2, 0.4, 0.5, 0.6, 0.8, 1])
    places = np.rint(shares * (len(tips) - 1)).astype(int).tolist()
    starts = [(place, start) for place in places]
    starts += [(place, other) for other in others for place in (places[3], places[5])]
    trials = scan(like.grid, like.prior, tips, starts, depth=8, tolerance=0.03)
    return replace(like, trials=trials)


def spliced(wide: Curve, close: Curve) -> Curve:
    """The wide curve, with its probability near the tip shared out as in `close`."""
    low, high = close.tips[0], close.tips[-1]
    share = max(wide.probability(low, high), 1e-30)
    outside = [
        index
        for index, tip in enumerate(wide.tips)
        if not low - 0.01 < tip < high + 0.01
    ]
    tips = np.append(np.array(wide.tips)[outside], close.tips)
    density = np.append(
        wide.density(np.array(wide.tips))[outside],
        share * close.density(np.array(close.tips)),
    )
    order = np.argsort(tips)
    return Curve.of(tips[order], np.log(density[order]), wide.shown)
