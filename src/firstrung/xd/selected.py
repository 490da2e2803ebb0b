"""The fit of points that a selection has thinned.

EM would fill in the lost points, and crawls when they are many. Instead each round
fixes some probes, which make Z a smooth function, and climbs the likelihood by
quasi-Newton steps as far as those probes can be trusted.
"""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from firstrung.errors import FitError, InputError
from firstrung.xd.climbing import ClimbingFitter
from firstrung.xd.kernel import BLOCK
from firstrung.xd.mixture import Floats
from firstrung.xd.points import Blocks
from firstrung.xd.probes import (
    UNSEEN,
    Observer,
    Probes,
    Sieve,
    draws_for,
    refuse_projection,
)
from firstrung.xd.schedule import CONVERGED, OUT_OF_PASSES, smallest_minibatch
from firstrung.xd.starts import merge_to, split_all
from firstrung.xd.steps import (
    THINNEST,
    Components,
    expect,
    sum_chunks,
)

_PROBES_A_POINT = 4 / 3  # At least: their number is rounded up to a power of two.
_LEAST_KEPT = 5e-4  # Less leaves too few probes to trust.
_ROUGH_STEPS = 12
_ROUGH_ROUNDS = 2
_ROUGH_CLASSES = 4


@dataclass
class SelectedFitter(ClimbingFitter):
    """Maximises Σ ln [p(x | C) / Z(C)] + Σ ln Z_k, with Z_k of component k alone.

    The second sum is a prior worth one point for each component. Without it, a few
    points at an edge can be taken for the tail of a vast component that is never seen.
    """

    observer: Observer = field(kw_only=True)

    def __post_init__(self) -> None:
        points = self.points
        refuse_projection(points)
        chances = self.observer.chances(points.values)
        lost, self._likeliest = (chances == 0) & (points.weights > 0), chances.max()
        if lost[row := lost.argmax()]:
            raise InputError(
                f"row {row}: the selection is 0 at {points.values[row]}, but it acts "
                "on observed values, and so must have kept this one"
            )
        self._kept, self._stride, self._last = 1.0, 1.0, np.zeros(0)
        self._seed = int(self.generator.integers(2**31))

    def search(self, components: Components, rounds: int) -> Components:
        size = smallest_minibatch(components)
        components = self.steps(components, size, 2 * _ROUGH_STEPS)
        self._sieve = Sieve(
            self.points, components, self.observer, self._seed, _ROUGH_CLASSES
        )
        components = self._roughly(components, size)
        for _ in range(rounds if len(components.weights) > 1 else 0):
            components = self.split_and_merge(components, size)
        return components

    def split_and_merge(self, components: Components, size: int) -> Components:
        halves = self.floored(split_all(components, self.generator))
        doubled = self._roughly(halves, size)
        moved = merge_to(doubled, len(components.weights), self.points.usual_noise)
        rivals = [
            self._roughly(rival, size) for rival in (components, self.floored(moved))
        ]
        jury, draws = self.points.double[self._minibatch(8 * size)], self._draws(size)

        def score(rival: Components) -> float:
            logs = np.log(self._sieve.completeness(rival, draws))
            lost = np.average(logs, weights=self.points.weights)
            return expect(jury, rival).log_likelihood - lost

        return max(rivals, key=score)

    def converge(
        self, components: Components, tolerance: float, limit: int
    ) -> tuple[Components, str]:
        """Rounds on all points, until one gains no more than new probes would."""
        self._sieve = Sieve(self.points, components, self.observer, self._seed)
        size, self.history = smallest_minibatch(components), []
        while size < self.points.block_count / 2:
            components = self._roughly(components, size)
            size *= 4
        size, end = (
            max(self.points.block_count, 2 * smallest_minibatch(components)),
            self.passes + limit,
        )
        while (left := round(end - self.passes)) > 0:
            components, gain = self._round(
                components, size, self._draws(size, rough=False), left, 1e-3 * tolerance
            )
            if self._kept < _LEAST_KEPT:
                raise FitError(UNSEEN)
            if gain < max(tolerance, components.means.size / (size * BLOCK)):
                return components, CONVERGED
        return components, OUT_OF_PASSES

    def _roughly(self, components: Components, size: int) -> Components:
        for _ in range(_ROUGH_ROUNDS):
            components = self._round(
                components, size, self._draws(size), _ROUGH_STEPS, 1e-6
            )[0]
        return components

    def _draws(self, size: int, rough: bool = True) -> int:
        """Rough rounds do not make up for all the probes that are lost."""
        least = 1 / 16 if rough else _LEAST_KEPT
        return draws_for(_PROBES_A_POINT * size * BLOCK / max(self._kept, least))

    def _round(
        self,
        components: Components,
        size: int,
        draws: int,
        steps: int,
        tolerance: float,
    ) -> tuple[Components, float]:
        """The best mixture within reach on `size` blocks, and its gain in mean ln L."""
        blocks = self.points.double[self._minibatch(size)]
        seen = expect(blocks, components)
        if not seen.weight:
            return components, math.inf
        probes = self._sieve.probes(components, draws)
        height = partial(self._posterior, blocks, probes)
        offsets, near, gain = self._climb(components, seen, height, steps, tolerance)
        return self.floored(near.at(self._damped(offsets))[0]), gain

    def _damped(self, offsets: Floats) -> Floats:
        """With `noise_at`, the probes' noise follows the mixture: rounds can swing."""
        if self.observer.noise_at and offsets.shape == self._last.shape:
            swung = offsets @ self._last < 0
            self._stride = self._stride / 2 if swung else min(1.3 * self._stride, 1)
        self._last = offsets
        return self._stride * offsets

    def _posterior(
        self, blocks: Blocks, probes: Probes, components: Components
    ) -> tuple[float, Floats]:
        """The ln posterior for each point, and records of its gradient."""
        seen, shares = expect(blocks, components), self._sieve.shares
        sums = sum_chunks(probes.blocks, components, probes.edges, probing=True)[0]
        kept = sums[:, :, 0].sum(axis=1) + components.background * probes.background
        if not (kept.all() and np.isfinite(seen.log_likelihood + kept.sum())):
            raise FitError(UNSEEN)
        self._kept = float(shares @ kept) / self._likeliest
        likelihood = seen.log_likelihood - shares @ np.log(kept)
        gradient = seen.sums / seen.weight - np.einsum("g,gkw", shares / kept, sums)

        amounts = np.maximum(components.weights, 1e-30) * (1 - components.background)
        alone = np.einsum("g,gkw", shares, sums) / amounts[:, None]
        alone[:, 0] += THINNEST
        prior = np.log(alone[:, 0]).sum()
        gradient[:, 1:] += alone[:, 1:] / alone[:, :1] / self._count

        work = len(blocks) / self.points.block_count
        self.passes += work
        self.on_step(work, likelihood)
        if work == 1:
            self.history.append(likelihood + self._sieve.mean_log_chance)
        return likelihood + prior / self._count, gradient
