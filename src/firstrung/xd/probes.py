"""How much of a mixture a selection keeps, from quasi-random draws called probes.

The selection S(x) is the chance that a point *observed* at x is in the sample. Given
its noise C, a kept point has the density S(x) p(x | C) / Z(C), with Z = ∫ S p dx. Noisy
points cross an edge more easily, so Z is found for each of several classes of noise.
Within a class it is taken to be linear in the *traits* of the noise.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri
from scipy.stats import qmc

from firstrung.errors import FitError, InputError
from firstrung.numerics.arrays import numbers_in
from firstrung.numerics.blas import plain_blas
from firstrung.xd.gaussians import eliminate, record_slots, to_records
from firstrung.xd.inference import kernel_scores
from firstrung.xd.kernel import BLOCK, aligned
from firstrung.xd.mixture import Floats
from firstrung.xd.points import UNKNOWN, Blocks, Points
from firstrung.xd.steps import Components

OfPoints = Callable[[Floats], ArrayLike]
Rows = NDArray[np.intp]

UNSEEN = (
    "the selection keeps next to nothing of the mixture; outliers or a long tail can "
    "drive a fit there, so try more components or a background"
)
_MOST_DRAWS = 2**20
_ALIKE = 0.01  # The spread of noise within a class, as a share of the whole variance.
_WIDER = 1.25  # Probes must also serve mixtures near the one that drew them.


@dataclass(frozen=True)
class Observer:
    """How true points become a sample.

    Attributes:
        selection: S at observed points (M, D).
        noise_at: the noise of true points (M, D). Without it, noise is taken not to
            depend on position, and probes borrow that of the sample.
    """

    selection: OfPoints
    noise_at: OfPoints | None = None

    def __post_init__(self) -> None:
        if not (
            callable(self.selection)
            and (self.noise_at is None or callable(self.noise_at))
        ):
            raise InputError(
                "selection must be a function of points, as must any noise_at"
            )

    def chances(self, values: Floats) -> Floats:
        """S at `values`, checked."""
        found = numbers_in("", self.selection(values))
        if found.shape != (len(values),):
            raise InputError(
                f"selection must give one number for each of {len(values)} points, not "
                f"{found.shape}"
            )
        valid = (found >= 0) & (found <= 1 + 1e-9)
        if not valid[row := valid.argmin()]:
            raise InputError(
                f"selection must lie from 0 to 1; it is {found[row]} at {values[row]}"
            )
        return found


@dataclass(frozen=True)
class Probes:
    """The probes that were kept, weighted so that their responsibilities sum to Z.

    Attributes:
        edges: the blocks at which each class starts, and the last ends.
        background: each class's Z for the background alone.
    """

    blocks: Blocks
    edges: list[int]
    background: Floats


class _Lot(NamedTuple):
    """What M draws need that does not depend on the mixture.

    Attributes:
        records: of the points whose noise they borrow, (W, M).
        traits: of that noise, (T, M).
        numbers: for each draw, one uniform number and some normal ones.
        edges: of the classes among the draws.
        background: each class's Z for the background alone.
    """

    records: Floats
    traits: Floats
    numbers: Floats
    edges: Rows
    background: Floats


class Sieve:
    """A selection, and the noise of the points that it let through.

    Attributes:
        classes: the rows of each class of noise; at `most` so many.
        shares: their shares of the weight.
        log_chances: ln S of each point.
    """

    def __init__(
        self,
        points: Points,
        components: Components,
        observer: Observer,
        seed: int,
        most: int = 16,
    ) -> None:
        refuse_projection(points)
        self.points, self.observer, self.seed = points, observer, seed
        with np.errstate(divide="ignore"):
            self.log_chances = np.log(observer.chances(points.values))
        counted = np.where(points.weights > 0, self.log_chances, 0)
        self.mean_log_chance = float(np.average(counted, weights=points.weights))
        self._records = points.in_order(points.double.records).T.copy()
        typical = np.tensordot(components.weights, components.covariances, 1)
        traits = _noise_traits(self._records, np.diag(typical))
        self._traits = traits[:0] if observer.noise_at else traits
        self.classes = _noise_classes(self._traits, points.weights, most)
        self.shares = np.array([points.weights[rows].sum() for rows in self.classes])
        self.shares /= self.shares.sum()
        self._lot = lru_cache(1)(self._new_lot)

    def completeness(self, components: Components, size: int) -> Floats:
        """Z of each point, (N,)."""
        found = np.empty(self.points.count)
        fits = self._regress(self._draw(components, size)[1], components.background)
        for rows, (level, line) in zip(self.classes, fits, strict=True):
            found[rows] = level * line(self._traits.take(rows, axis=1))
        if not found.all():
            raise FitError(UNSEEN)
        return found

    def probes(self, components: Components, size: int) -> Probes:
        """`size` draws around `components`; half are shared equally among them."""
        weights = (components.weights + 1 / len(components.weights)) / 2
        proposal = Components(
            weights, components.means, _WIDER * components.covariances
        )
        if self.observer.noise_at:
            # Noise then tells of position, which p(x | C) ignores. Probes that are
            # drawn just as the sample was make the same error, and it cancels.
            proposal = components._replace(background=0.0)
        records, kept = self._draw(proposal, size)
        lot, lanes = self._lot(size), []
        for first, last in pairwise(lot.edges):
            rows = first + np.flatnonzero(kept[first:last])
            lanes.append(np.concatenate([rows, np.full(-len(rows) % BLOCK, -1)]))
        rows = np.concatenate(lanes).reshape(-1, BLOCK)
        dealt = aligned((len(rows), len(records), BLOCK), np.float64)
        dealt[:] = records[:, rows].swapaxes(0, 1)
        totals, nothing = np.zeros((len(rows), 2)), np.empty((len(rows), 0, BLOCK))
        blocks = Blocks(dealt, totals, nothing, nothing)
        rivals = kernel_scores(blocks, proposal)
        own = kernel_scores(blocks, components._replace(background=0.0))
        seen, real = np.zeros(size), rows >= 0
        seen[rows[real]] = kept[rows[real]] * np.exp(own - rivals)[real]
        worth = self._worth(seen, components.background)
        dealt[:, 0] = (kept * worth)[rows] * real
        background = lot.background * np.add.reduceat(worth, lot.edges[:-1])
        ends = np.cumsum([len(lane) // BLOCK for lane in lanes])
        return Probes(replace(blocks, rivals=rivals), [0, *ends.tolist()], background)

    def _worth(self, kept: Floats, share: float) -> Floats:
        """Each draw's weight in its class, from the arguments of `_regress`.

        The sample is rich in the noise that is most often kept. Unless 1/Z undoes
        that, such noise counts twice, and the fit is drawn towards what is seen.
        """
        lot, parts = self._lot(len(kept)), []
        fits = self._regress(kept, share)
        for ends, (_, line) in zip(pairwise(lot.edges), fits, strict=True):
            factors = line(lot.traits[:, slice(*ends)])
            parts.append(np.exp(np.log(factors).mean()) / (factors * len(factors)))
        return np.concatenate(parts)

    def _regress(
        self, kept: Floats, share: float
    ) -> Iterator[tuple[float, Callable[[Floats], Floats]]]:
        """Each class's Z, and the factor on it as a function of traits.

        Args:
            kept: S of each draw from the components.
            share: of the background.
        """
        lot = self._lot(len(kept))
        for ends, uniform in zip(pairwise(lot.edges), lot.background, strict=True):
            part = slice(*ends)
            seen = (1 - share) * kept[part] + share * uniform
            yield seen.mean(), _line(lot.traits[:, part], seen / (seen.mean() or 1))

    def _draw(self, components: Components, size: int) -> tuple[Floats, Floats]:
        """Noisy draws as records (W, M), and S of each."""
        lot = self._lot(size)
        records, (picks, *normals) = lot.records, lot.numbers
        chosen = components.weights.cumsum()[:-1].searchsorted(picks)
        drawn = to_records(*components[:3]).T.take(chosen, axis=1)
        dimension = self.points.dimension
        missing, values = _missing(records, dimension), drawn[1 : 1 + dimension]
        if noise_at := self.observer.noise_at:
            values = values + _scatter(drawn, normals[:dimension])
            records = self._noise_records(noise_at, values, missing)
            values += _scatter(records, normals[dimension:])
        else:
            values = values + _scatter(records + drawn, normals)
            records = records.copy()
        records[1 : 1 + dimension] = np.where(missing, 0, values)
        values = values * self.points.scale[:, None] + self.points.centre[:, None]
        return records, self.observer.chances(np.where(missing, np.nan, values).T)

    def _noise_records(
        self, noise_at: OfPoints, scaled: Floats, missing: NDArray[np.bool_]
    ) -> Floats:
        values = scaled.T * self.points.scale + self.points.centre
        seen = np.where(missing.T, np.nan, values)
        try:
            drawn = Points(seen, noise_at(values), frame=self.points.frame)
            return drawn.in_order(drawn.double.records).T.copy()
        except InputError as error:
            raise InputError(f"noise_at: {error}") from None

    def _new_lot(self, size: int) -> _Lot:
        shares = self.shares + 0.25 / len(self.shares)  # A small class needs some too.
        edges = np.append(0, np.rint(size * shares.cumsum() / shares.sum())).astype(int)
        donors = []
        for rows, count in zip(self.classes, np.diff(edges), strict=True):
            weights = self.points.weights[rows].cumsum()
            places = (np.arange(count) + 0.5) / count * weights[-1]
            donors.append(rows[weights.searchsorted(places)])
        records, traits = (
            table.take(np.concatenate(donors), axis=1)
            for table in (self._records, self._traits)
        )
        dimension = self.points.dimension
        normals = dimension * (2 if self.observer.noise_at else 1)
        uniform = qmc.Sobol(1 + normals, rng=self.seed).random(size).T
        background = np.zeros(len(shares))
        if self.points.box is not None:
            low, high = self.points.box[:, :, None]
            spread = low + (high - low) * uniform[1 : 1 + dimension]
            spread[_missing(records, len(spread))] = np.nan
            kept = self.observer.chances(spread.T)
            background = np.add.reduceat(kept, edges[:-1]) / np.diff(edges)
        numbers = np.vstack([uniform[:1], ndtri(uniform[1:] + 2.0**-31)])
        return _Lot(records, traits, numbers, edges, background)


def refuse_projection(points: Points) -> None:
    if points.projection is not None:
        raise InputError("a selection cannot be combined with a projection")


def draws_for(wanted: float) -> int:
    """Sobol's points are balanced in powers of two."""
    return int(min(2 ** np.ceil(np.log2(wanted)), _MOST_DRAWS))


def _scatter(records: Floats, normals: list[Floats]) -> Floats:
    """Offsets (D, M) with the covariances of `records`, which may be zero."""
    tiny = np.zeros(len(records))
    tiny[np.diag(record_slots(len(normals)))] = 1e-16
    lower, pivots, _ = eliminate(list(records), list(tiny))
    steps = np.sqrt(np.maximum(pivots, 0)) * normals
    for i in reversed(range(len(steps))):
        steps[i] += sum(lower[i][j] * steps[j] for j in range(i))
    return steps


def _missing(records: Floats, dimension: int) -> NDArray[np.bool_]:
    return records[np.diag(record_slots(dimension))] == UNKNOWN[np.float64]


def _line(traits: Floats, heights: Floats) -> Callable[[Floats], Floats]:
    """Least squares for `heights` of mean 1, with a prior of 0 ± 1 on each slope."""
    middle = traits.mean(axis=1, keepdims=True)
    offsets = traits - middle
    prior = (heights.var() + _ALIKE**2) * np.eye(len(traits))
    with plain_blas():
        slopes = np.linalg.solve(offsets @ offsets.T + prior, offsets @ heights)
    return lambda at: np.maximum(1 + np.einsum("t,tn", slopes, at - middle), 0.2)


def _noise_traits(records: Floats, variances: Floats) -> Floats:
    """The observed ln variances and correlations, (T, N), of those that vary."""
    slots = record_slots(len(variances))
    widths = np.sqrt(records[np.diag(slots)] + variances[:, None])
    rows, columns = np.tril_indices(len(variances), -1)
    correlations = records[slots[rows, columns]] / (widths[rows] * widths[columns])
    traits = np.vstack([2 * np.log(widths), correlations])
    return traits[np.ptp(traits, axis=1) > 0]


def _noise_classes(traits: Floats, all_weights: Floats, most: int) -> list[Rows]:
    """Halve the most varied class, again and again. Each keeps some weight."""
    classes = [np.arange(len(all_weights))]
    if not len(traits):
        return classes

    def halves(members: Rows) -> tuple[float, list[Rows]]:
        own, weights = traits.take(members, axis=1), all_weights.take(members)
        own -= np.einsum("tn,n", own, weights)[:, None] / weights.sum()
        squares = np.einsum("tn,tn,n->t", own, own, weights)
        upper = own[squares.argmax()] > 0
        varied = squares.max() > _ALIKE**2 * weights.sum()
        return squares.max() * varied, [
            members.compress(upper),
            members.compress(~upper),
        ]

    splits = [halves(classes[0])]
    while len(classes) < most and any(gain for gain, _ in splits):
        worst = int(np.argmax([gain for gain, _ in splits]))
        classes[worst : worst + 1] = parts = splits[worst][1]
        splits[worst : worst + 1] = map(halves, parts)
    return classes
