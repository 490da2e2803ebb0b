"""Climbing a surface, with steps that know its curvature."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from firstrung.fitting.surface import Point, Surface

# In units of the parameters' rough errors. A step may also be twice the one before.
_LONGEST_STEP = 8.0
# A numerical integral's slope is not exactly that of its value, so no more is gained.
_LEAST_GAIN = 1e-6
# A climb is given up if all that it may gain is this share of what it needs.
_HOPELESS = 0.05


def climb(
    surface: Surface,
    start: NDArray,
    held: Sequence[int] = (),
    tolerance: float = 1e-7,
    metric: NDArray | None = None,
    floor: float = -math.inf,
) -> Point:
    """The nearest maximum by BFGS, with the coordinates `held` where they start.

    From a `metric` that was learnt nearby it takes a step or two, where a climb that
    must learn the curvature takes several for each parameter. A maximum far below
    `floor` is found only roughly.
    """
    point = surface.at(np.clip(start, surface.low, surface.high))
    if len(held) == len(start):
        return point
    metric = surface.metric if metric is None else metric
    is_fresh, reach = False, _LONGEST_STEP
    for _ in range(200):
        step = _step(surface, point, metric, held)
        enough = max(tolerance / 3, _LEAST_GAIN, _HOPELESS * (floor - point.height))
        if not step @ point.slope / 2 > enough:
            break
        if (higher := _along(surface, point, step, reach)) is not None:
            taken = np.abs(higher.position - point.position).max()
            point, metric = higher, _updated(metric, point, higher)
            is_fresh, reach = False, max(_LONGEST_STEP, 2 * taken)
        elif is_fresh or step @ point.slope < 2e-3:
            break
        else:
            metric, is_fresh = surface.metric_at(point), True
    return replace(point, metric=metric)


def along_ridge(
    surface: Surface,
    position: NDArray,
    metric: NDArray,
    held: Sequence[int],
    values: Mapping[str, float],
) -> NDArray:
    """Where the highest point should move, if some of the `held` move to `values`."""
    guess = surface.moved(position, values)
    rest = np.delete(np.arange(len(guess)), held)
    pull = metric[rest] @ (guess - position)
    guess[rest] -= np.linalg.solve(metric[np.ix_(rest, rest)], pull)
    return guess


def _step(
    surface: Surface, point: Point, metric: NDArray, held: Sequence[int]
) -> NDArray:
    """Newton's step, without the coordinates that it would take through a bound."""
    at_low, at_high = point.position <= surface.low, point.position >= surface.high
    moving = ~np.where(point.slope < 0, at_low, at_high)
    moving[list(held)] = False
    while True:
        step = np.zeros(len(moving))
        step[moving] = np.linalg.solve(metric[moving][:, moving], point.slope[moving])
        blocked = (at_low & (step < 0)) | (at_high & (step > 0))
        if not blocked.any():
            return step
        moving &= ~blocked


def _along(surface: Surface, point: Point, step: NDArray, reach: float) -> Point | None:
    """A higher point along `step`, no farther than `reach` or the first bound."""
    bound = np.where(step > 0, surface.high, surface.low)
    with np.errstate(divide="ignore", invalid="ignore"):
        room = np.where(step == 0, np.inf, (bound - point.position) / step)
    length = min(1.0, reach / np.abs(step).max(), room.min())
    for _ in range(6):
        trial = surface.at(
            np.where(room <= length, bound, point.position + length * step)
        )
        if trial.height > point.height:
            return trial
        length /= 3
    return None


def _updated(metric: NDArray, before: Point, after: Point) -> NDArray:
    """BFGS, with Powell's damping to keep the metric positive definite."""
    step, fall = after.position - before.position, before.slope - after.slope
    foreseen = metric @ step
    expected, found = step @ foreseen, step @ fall
    if found < 0.2 * expected:
        fall = foreseen + 0.8 * expected / (expected - found) * (fall - foreseen)
    gained = np.outer(fall, fall) / (step @ fall)
    return metric + gained - np.outer(foreseen, foreseen) / expected
