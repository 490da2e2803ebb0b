"""The course of a fit: minibatches, split and merge, then full passes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from firstrung.errors import FitError
from firstrung.xd.kernel import BLOCK
from firstrung.xd.points import Points
from firstrung.xd.starts import merge_to, split_all
from firstrung.xd.steps import (
    THINNEST,
    Components,
    Expectation,
    Restraint,
    expect,
    hold,
    maximise,
    raise_to_floor,
    thinness,
)

CONVERGED = "the gain in mean ln L fell below the tolerance"
ROUNDING = "ln L fell, by no more than rounding"
OUT_OF_PASSES = "the limit on passes was reached"

_POINTS_A_COMPONENT = 64  # In the smallest minibatch.
_MEMORY = 10  # Points.
_STEPS = 24  # At each stage of the search.
_ROUNDING = 1e-6
_THINNEST_IN_SINGLE = 1e-3  # A correlation of 0.9995 costs three of its seven digits.


def smallest_minibatch(components: Components) -> int:
    """In blocks."""
    return max(16, _POINTS_A_COMPONENT * len(components.weights) // BLOCK)


@dataclass
class Fitter:
    """Runs EM steps on `points`, and counts the work in full passes."""

    points: Points
    restraint: Restraint
    generator: np.random.Generator
    single: bool
    on_step: Callable[[float, float], None]
    passes: float = 0.0
    history: list[float] = field(default_factory=list)
    latest: Expectation = field(init=False)  # Of the last full pass.

    def search(self, components: Components, rounds: int) -> Components:
        """Come near a good maximum, in many cheap steps on few points."""
        size = smallest_minibatch(components)
        components = self.steps(components, size, _STEPS)
        for _ in range(rounds if len(components.weights) > 1 else 0):
            components = self.split_and_merge(components, size)
        count = 3 * _STEPS
        while size < self.points.block_count / 2:
            components = self.steps(components, size, count)
            size, count = 2 * size, max(2, round(0.55 * count))
        return components

    def split_and_merge(self, components: Components, size: int) -> Components:
        """Double the components, let them settle, and merge those that matter least.

        That moves components from where they crowd to where they are lacking, which
        EM cannot do. The result is kept only if it is the more likely.
        """
        doubled = self.steps(split_all(components, self.generator), size, _STEPS)
        moved = merge_to(doubled, len(components.weights), self.points.usual_noise)
        moved = self.floored(moved)
        rivals = [self.steps(rival, size, _STEPS) for rival in (components, moved)]
        jury = self._minibatch(8 * size)
        return max(rivals, key=lambda rival: self._expect(jury, rival).log_likelihood)

    def steps(self, components: Components, size: int, count: int) -> Components:
        """`count` steps, each on `size` blocks."""
        for _ in range(count):
            part = self._minibatch(size)
            seen = self._expect(part, components)
            if size >= self.points.block_count:
                components = maximise(components, seen, self.restraint)
            elif seen.weight:
                components = maximise(
                    components,
                    seen,
                    self.restraint,
                    share=size / self.points.block_count,
                    memory=_MEMORY * seen.weight / (size * BLOCK),
                )
        return components

    def converge(
        self, components: Components, tolerance: float, limit: int
    ) -> tuple[Components, str]:
        """Full passes, until one gains less than `tolerance` in mean ln L."""
        previous = -math.inf
        for _ in range(limit):
            was_single = self.single
            self.latest = seen = self._expect(slice(None), components)
            gain = seen.log_likelihood - previous
            previous = seen.log_likelihood
            self.history.append(previous)
            fell = gain <= 0 and self._must_rise(components)
            if fell and gain < -_ROUNDING:
                if not was_single:
                    raise FitError(f"mean ln L fell by {-gain:.2g} in an EM step")
                self.single, previous = False, -math.inf
            elif abs(gain) < tolerance:
                return components, CONVERGED
            elif fell:
                return components, ROUNDING
            components = maximise(components, seen, self.restraint)
        return components, OUT_OF_PASSES

    def floored(self, components: Components) -> Components:
        covariances = raise_to_floor(components.covariances, self.restraint.floor)
        raised = components._replace(covariances=covariances)
        return hold(raised, components, self.restraint.held)

    def _must_rise(self, components: Components) -> bool:
        """A regulariser, or the limit on thinness, may trade likelihood for width."""
        held = thinness(components.covariances) < 100 * THINNEST
        return not (self.restraint.regulariser or held)

    def _minibatch(self, size: int) -> slice:
        start = self.generator.integers(max(0, self.points.block_count - size) + 1)
        return slice(start, start + size)

    def _expect(self, part: slice, components: Components) -> Expectation:
        if self.single:
            blurred = components.covariances + np.diag(self.points.usual_noise)
            self.single = thinness(blurred) > _THINNEST_IN_SINGLE
        blocks = (self.points.single if self.single else self.points.double)[part]
        seen = expect(blocks, components)
        if math.isnan(seen.log_likelihood):
            if not self.single:
                raise FitError(
                    "the likelihood overflows: some values are absurd, or have no "
                    "noise and a row of the projection that is zero or repeats others"
                )
            self.single = False
            return self._expect(part, components)
        work = len(blocks) / self.points.block_count
        self.passes += work
        self.on_step(work, seen.log_likelihood)
        return seen
