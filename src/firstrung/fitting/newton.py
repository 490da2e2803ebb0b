"""Climbing a surface of many parameters, with steps that know its curvature."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from firstrung.fitting.parameters import Parameter
from firstrung.fitting.surface import Point, Surface

# In units of the parameters' rough errors.
_LONGEST_STEP = 8.0
_FLATTEST = 1e-3
# A numerical integral's slope is not exactly that of its value, so no more is gained.
_LEAST_GAIN = 1e-6


class NewtonSurface(Surface):
    """Each climb is BFGS, and starts with the curvature at the surface's start.

    Near that start it takes a handful of steps, where a climb that must learn the
    curvature takes several for each parameter.
    """

    @cached_property
    def metric(self) -> NDArray[np.float64]:
        return self.curvature_at(self.at(self.start))

    def with_parameters(self, changed: Mapping[str, Parameter]) -> "NewtonSurface":
        parameters = self.parameters | dict(changed)
        other = NewtonSurface(self.log_likelihood, parameters, self.fixed, self.prior)
        if np.array_equal(other.start, self.start):
            other.metric = self.metric
        return other

    def starting_at(self, position: NDArray) -> "NewtonSurface":
        values = self.values(position)
        return self.with_parameters(
            {n: replace(self.parameters[n], start=values[n]) for n in self.names}
        )

    def curvature_at(self, point: Point, step: float = 0.02) -> NDArray[np.float64]:
        """Minus the Hessian by forward differences, made positive definite."""
        shifts = step * np.eye(len(self.names))
        rows = np.array(
            [point.slope - self.at(point.position + s).slope for s in shifts]
        )
        rows = np.nan_to_num(rows).reshape(shifts.shape)
        curvatures, axes = np.linalg.eigh((rows + rows.T) / (2 * step))
        return axes * np.maximum(np.abs(curvatures), _FLATTEST) @ axes.T

    def climb(
        self,
        start: NDArray,
        held: tuple[int, ...] = (),
        tolerance: float = 1e-7,
        metric: NDArray | None = None,
    ) -> Point:
        point = self.at(np.clip(start, self.low, self.high))
        metric = self.metric if metric is None else metric
        is_fresh = False
        for _ in range(200):
            step = self._step(point, metric, held)
            if not step @ point.slope / 2 > max(tolerance / 3, _LEAST_GAIN):
                break
            if (higher := self._along(point, step)) is not None:
                point, metric = higher, _updated(metric, point, higher)
                is_fresh = False
            elif is_fresh or step @ point.slope < 2e-3:
                break
            else:
                metric, is_fresh = self.curvature_at(point), True
        return point

    def _step(self, point: Point, metric: NDArray, held: tuple[int, ...]) -> NDArray:
        """Newton's step, without the coordinates that it would take through a bound."""
        at_low, at_high = point.position <= self.low, point.position >= self.high
        moving = ~np.where(point.slope < 0, at_low, at_high)
        moving[list(held)] = False
        while True:
            step = np.zeros(len(moving))
            inner = metric[np.ix_(moving, moving)]
            step[moving] = np.linalg.solve(inner, point.slope[moving])
            blocked = (at_low & (step < 0)) | (at_high & (step > 0))
            if not blocked.any():
                return step
            moving &= ~blocked

    def _along(self, point: Point, step: NDArray) -> Point | None:
        """A higher point along `step`, no farther than the first bound."""
        bound = np.where(step > 0, self.high, self.low)
        with np.errstate(divide="ignore", invalid="ignore"):
            room = np.where(step == 0, np.inf, (bound - point.position) / step)
        length = min(1.0, _LONGEST_STEP / np.abs(step).max(), room.min())
        for _ in range(6):
            trial = self.at(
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
