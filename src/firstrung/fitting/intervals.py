"""Profile likelihoods, and the intervals that they give."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from firstrung.fitting.newton import along_ridge, climb
from firstrung.fitting.surface import Point, Surface


def trace_profile(
    surface: Surface,
    start: Point,
    path: Sequence[dict[str, float]],
    tolerance: float = 1e-4,
    depth: float = math.inf,
) -> list[Point]:
    """The highest point at each step of `path`; each search starts from the last.

    Those that lie far more than `depth` below the highest so far are rough.
    """
    points = [start]
    for values in path:
        held = [surface.names.index(name) for name in values]
        last, floor = points[-1], max(point.height for point in points) - depth
        free = set(surface.names) - set(values)
        if any(surface.parameters[name].mimics in free for name in free):
            # There are two ridges, and the last point may lie on the lower one.
            starts = [(surface.moved(last.position, values), last.metric)]
            starts += [(surface.moved(surface.start, values), None)]
        elif last.metric is None:
            starts = [(surface.moved(last.position, values), None)]
        else:
            guess = along_ridge(surface, last.position, last.metric, held, values)
            starts = [(guess, last.metric)]
        climbs = (climb(surface, at, held, tolerance, m, floor) for at, m in starts)
        points.append(max(climbs, key=lambda point: point.height))
    return points[1:]


def trace_outwards(
    surface: Surface,
    path: Sequence[dict[str, float]],
    first: int,
    tolerance: float,
    depth: float = math.inf,
) -> list[Point]:
    """`trace_profile` both ways from step `first`, since an end is a poor start."""
    start = surface.at(surface.moved(surface.start, path[first]))
    onward = trace_profile(surface, start, path[first:], tolerance, depth)
    back = trace_profile(surface, onward[0], path[:first][::-1], tolerance, depth)
    return back[::-1] + onward


def follow_to_level(
    surface: Surface,
    inside: Point,
    index: int,
    level: float,
    step: NDArray,
) -> tuple[float, Point]:
    """Follow a profile from `inside` until it falls to `level`, or meets the bound.

    `step` is the first stride, in every coordinate. At a profile's point the slope
    along the held coordinate is the profile's own, so Newton's method applies; a
    bracket keeps it safe. Returns the coordinate reached, and the highest point met.
    """
    sign = math.copysign(1, step[index])
    bound = surface.high[index] if sign > 0 else surface.low[index]
    origin, highest = inside.position[index], inside
    outside: Point | None = None
    guess = inside.position + step
    for _ in range(60):
        guess[index] = sign * min(sign * guess[index], sign * bound)
        point = climb(surface, guess, [index], 1e-3, inside.metric)
        here, excess = point.position[index], point.height - level
        highest = max(highest, point, key=lambda candidate: candidate.height)
        if excess > 0 and here == bound:
            return bound, highest
        falling = sign * point.slope[index] < 0
        newton = here - excess / point.slope[index] if falling else math.nan
        if abs(newton - here) < 0.02 * abs(here - origin) and abs(excess) < 0.02:
            return sign * min(sign * newton, sign * bound), highest

        previous = inside
        inside, outside = (point, outside) if excess > 0 else (inside, point)
        near = inside.position[index]
        if outside is None:
            far = near + 2 * (near - origin)
            target = newton if sign * newton < sign * far else far
            guess = _between(previous, point, index, target)
        else:
            far = outside.position[index]
            if abs(far - near) < 1e-3:
                return near, highest
            safe = 0.02 < (newton - near) / (far - near) < 0.98
            guess = _between(
                inside, outside, index, newton if safe else (near + far) / 2
            )
    return (outside or inside).position[index], highest


def _between(first: Point, second: Point, index: int, target: float) -> NDArray:
    """The position on the line through two points whose coordinate is `target`."""
    direction = second.position - first.position
    fraction = (target - first.position[index]) / direction[index]
    return np.asarray(first.position + fraction * direction)
