"""Quasi-Newton steps, for where EM crawls.

EM moves by the share of the information that the noise leaves. Where little is left,
along an axis that is seldom or poorly measured, it gains next to nothing in a pass
while it is still far from the maximum.
"""

import math
from collections.abc import Callable
from functools import cached_property
from operator import add

import numpy as np
from scipy.optimize import Bounds, minimize

from firstrung.numerics.blas import plain_blas
from firstrung.xd.gaussians import record_slots, to_records
from firstrung.xd.kernel import BLOCK
from firstrung.xd.mixture import Floats
from firstrung.xd.schedule import CONVERGED, OUT_OF_PASSES, Fitter
from firstrung.xd.steps import (
    THINNEST,
    Components,
    Expectation,
    Restraint,
    least_widths,
)

# Gives a mixture's height for each point, and records of its gradient.
Height = Callable[[Components], tuple[float, Floats]]

# How far a round may go: in ln weight, and in a component's observed widths.
_REACH = {"weight": 1.0, "mean": 0.6, "width": 0.25}
_STEPS = 30


class Neighbourhood:
    """The mixtures near one, as offsets in which the likelihood is roughly round.

    Each component has a row: ln weight, mean, and a triangle that is added to the root
    of its covariance above the floor. A last number moves the background's ln odds.
    """

    def __init__(
        self, origin: Components, members: Floats, noise: Floats, restraint: Restraint
    ) -> None:
        count, self.dimension = origin.means.shape
        self.origin = origin
        self.widths = np.linalg.cholesky(origin.covariances + np.diag(noise))
        least = least_widths(origin.covariances, restraint.floor) ** 2
        floors = least[:, None] * np.eye(self.dimension)
        values, vectors = np.linalg.eigh(origin.covariances - floors)
        # A root of zero has no gradient, and would never leave the floor.
        values = np.maximum(values, 0.01 * least.min(axis=1, keepdims=True))
        self.roots = np.linalg.qr((vectors * np.sqrt(values)[:, None]).mT).R.mT
        self.base = origin.covariances - self.roots @ self.roots.mT
        self.free = np.ones((3, count), bool)
        if restraint.held:
            self.free = ~np.array(restraint.held)
        reach = np.column_stack(
            [
                _REACH["weight"] * self.free[0],
                _REACH["mean"] * np.outer(self.free[1], np.ones(self.dimension)),
                _REACH["width"] * np.outer(self.free[2], np.tri(self.dimension)),
            ]
        )
        rest = max(origin.background * (1 - origin.background), 1e-4)
        self.units = (
            np.append(np.maximum(members, 1e-3 / count).repeat(reach.shape[1]), rest)
            ** -0.5
        )
        self.reach = np.append(reach, restraint.free_background) / self.units
        self.units *= self.reach > 0

    def at(self, offsets: Floats) -> tuple[Components, Floats]:
        """The mixture there, and the roots of its covariances."""
        weights, means, _, background = self.origin
        offsets = offsets * self.units
        rows, free = offsets[:-1].reshape(len(weights), -1), self.free[0]
        moved = weights * np.exp(rows[:, 0])
        if moved[free].any():
            moved[free] *= weights[free].sum() / moved[free].sum()
        means = means + np.matvec(self.widths, rows[:, 1 : 1 + self.dimension])
        triangles = rows[:, 1 + self.dimension :].reshape(self.widths.shape)
        roots = self.roots + self.widths @ triangles
        more = background * math.expm1(offsets[-1])
        background = (background + more) / (1 + more)
        return Components(moved, means, self.base + roots @ roots.mT, background), roots

    def gradient(self, sums: Floats, weights: Floats, roots: Floats) -> Floats:
        """By the offsets, from records of that by ln weight, mean and V / 2."""
        gains, free = sums[:, 0], self.free[0]
        level = gains[free].sum() / (weights[free].sum() or 1)
        means = np.vecmat(sums[:, 1 : 1 + self.dimension], self.widths)
        triangles = self.widths.mT @ sums[:, record_slots(self.dimension)] @ roots
        rows = [gains - level * weights, means, triangles.reshape(len(gains), -1)]
        return np.append(np.column_stack(rows), -gains.sum()) * self.units


class ClimbingFitter(Fitter):
    """EM, and then rounds of quasi-Newton steps if it has stopped short."""

    def converge(
        self, components: Components, tolerance: float, limit: int
    ) -> tuple[Components, str]:
        end = self.passes + limit
        components, reason = super().converge(components, tolerance, limit)
        # The truth itself falls short of the maximum by ½ in ln L for each parameter.
        count, width = self.latest.sums.shape
        slight = count * max(tolerance, width / 2 / self._count)
        if reason == OUT_OF_PASSES or self._shortfall(components) < slight:
            return components, reason
        self.single = False
        while (left := round(end - self.passes)) > 0:
            steps = min(left, _STEPS)
            offsets, near, gain = self._climb(
                components, self.latest, self._height, steps, 1e-3 * tolerance
            )
            components = self.floored(near.at(offsets)[0])
            self.latest = self._expect(slice(None), components)
            self.history.append(self.latest.log_likelihood)
            if gain < max(tolerance, slight / 10):
                return components, CONVERGED
        return components, OUT_OF_PASSES

    @cached_property
    def _count(self) -> float:
        weights = self.points.weights
        return float(max(weights.sum(), np.count_nonzero(weights)))

    def _height(self, components: Components) -> tuple[float, Floats]:
        seen = self._expect(slice(None), components)
        sums = seen.sums / seen.weight
        sums[:, 0] -= components.weights * (1 - components.background)
        return seen.log_likelihood, sums

    def _climb(
        self,
        components: Components,
        seen: Expectation,
        height: Height,
        steps: int,
        tolerance: float,
    ) -> tuple[Floats, Neighbourhood, float]:
        """The best offsets in the neighbourhood, that itself, and the gain."""
        members = seen.sums[:, 0] / seen.weight
        near = Neighbourhood(
            components, members, self.points.usual_noise, self.restraint
        )
        prior, heights = self._prior(components), []

        def loss(offsets: Floats) -> tuple[float, Floats]:
            moved, roots = near.at(offsets)
            level, sums = map(add, height(moved), prior(moved))
            heights.append(level)
            return heights[0] - level, -near.gradient(sums, moved.weights, roots)

        with plain_blas():
            best = minimize(
                loss,
                np.zeros(len(near.reach)),
                jac=True,
                method="L-BFGS-B",
                bounds=Bounds(-near.reach, near.reach),
                options={"maxfun": steps, "ftol": tolerance, "gtol": 0, "maxcor": 20},
            )
        return best.x, near, -best.fun

    def _prior(self, origin: Components) -> Height:
        """That of the regulariser's made-up points, as they are at `origin`."""
        if not self.restraint.regulariser:
            return lambda _: (0.0, np.zeros(1))
        made_up = self.restraint.regulariser(origin.means)

        def prior(components: Components) -> tuple[float, Floats]:
            inverses = np.linalg.inv(components.covariances)
            level = np.linalg.slogdet(inverses)[1].sum()
            level -= np.einsum("kii,ki", inverses, made_up)
            pulls = inverses * made_up[:, None, :] @ inverses - inverses
            sums = to_records(0 * origin.weights, 0 * made_up, pulls)
            return level / 2 / self._count, sums / self._count

        return prior

    def _shortfall(self, components: Components) -> float:
        """What Newton's step would gain in mean ln L, from the `latest` gradient.

        The curvature is that of each component alone, on one block of points.
        """
        blocks = self.points.single if self.single else self.points.double
        records, rows = (
            a[0].T.astype(float) for a in (blocks.records, blocks.projections)
        )
        dimension, measured = self.points.dimension, self.points.values.shape[1]
        noise, weights = records[:, record_slots(measured)], records[:, 0] + THINNEST
        seen = rows.reshape(BLOCK, measured, -1) if rows.size else np.eye(dimension)
        information = [
            np.average(
                seen.mT @ np.linalg.inv(seen @ own @ seen.mT + noise) @ seen, 0, weights
            )
            for own in components.covariances
        ]
        inverses = np.linalg.inv(information + THINNEST * np.eye(dimension))
        sums = (
            self.latest.sums / self.latest.weight
            + self._prior(components)(components)[1]
        )
        pulls = sums[:, 1 : 1 + dimension]
        stretches = inverses @ sums[:, record_slots(dimension)]
        gains = np.array(
            [
                np.vecdot(pulls, np.matvec(inverses, pulls)) / 2,
                np.einsum("kij,kji->k", stretches, stretches) / 4,
            ]
        )
        if self.restraint.held:
            gains *= ~np.array(self.restraint.held[1:])
        return float((gains / (sums[:, 0] + 1 / self._count)).sum())
