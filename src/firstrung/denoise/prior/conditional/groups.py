"""Stars that move together, and so lie at one distance: clusters, dwarfs, streams.

Extreme Deconvolution describes the stars' proper motions and positions. A component
whose motions are colder than any field's is a group. No parallax is looked at.

Points are (N, 2) or (N, 4): proper motion in mas/yr, then any position in degrees. At
any distance, a cluster is about as many degrees wide as its motions spread in mas/yr.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.numerics.compiled import kernel
from firstrung.numerics.stored_arrays import Array
from firstrung.numerics.unrolled import gather
from firstrung.numerics.vector_math import exp
from firstrung.xd.fit import FitSettings, fit_mixture
from firstrung.xd.gaussians import density, to_records
from firstrung.xd.inference import score_samples
from firstrung.xd.mixture import Floats, Mixture
from firstrung.xd.points import Points
from firstrung.xd.scaling import middle_and_spread

NO_GROUP = -30.0  # ln odds
_COLD = 0.5  # mas/yr: 12 km/s at 5 kpc, or 24 km/s at 10.
_LEAST_MEMBERS = 4
_NEIGHBOURS = 8
_STARS_A_COMPONENT, MOST_COMPONENTS = 500, 16
_MOST_SEEDS = 2000
# Of each component's made-up member, in mas/yr and degrees.
_USUAL_SPREAD = 0.15
# However alone a group is in the table, 3% of its stars are taken for strangers.
_GREATEST_ODDS = 3.5


@dataclass(frozen=True, eq=False)
class Groups:
    """A mixture of Gaussians, whose first `count` components are the groups."""

    weights: Array
    means: Array
    covariances: Array
    count: int

    def __post_init__(self) -> None:
        mixture = Mixture(self.weights, self.means, self.covariances)
        if not 0 < self.count <= len(mixture):
            raise InputError(f"{self.count} groups are not among the components")

    @cached_property
    def depths(self) -> Floats:
        """The spread in ln distance to expect: slight in a cluster, more if warm."""
        return 0.01 + _dispersions(self.covariances[: self.count]) ** 2

    def membership(
        self, points: Floats, variances: Floats
    ) -> tuple[NDArray[np.intp], Floats]:
        """Each star's likeliest group, and the ln odds that it is in one."""
        group, odds = np.zeros(len(points), np.intp), np.empty(len(points))
        noise = variances[:, :, None] * np.eye(points.shape[1])
        stars = to_records(np.ones(len(points)), points, noise)
        components = to_records(self.weights, self.means, self.covariances).T.copy()
        _weigh(stars, components, (0.0,) * len(components), self.count, group, odds)
        return group, np.minimum(np.fmax(odds, NO_GROUP), _GREATEST_ODDS)


def find_groups(
    points: Floats, variances: Floats, most: int, seed: int
) -> Groups | None:
    """Fit up to `most` components, add one for each small clump, and fit again."""
    whole = np.isfinite(points).all(axis=1)
    points, variances = points[whole], variances[whole]
    if len(points) < _NEIGHBOURS:
        return None
    spreads = np.full(points.shape[1], _USUAL_SPREAD)
    spreads[2:] *= min(1, middle_and_spread(points)[1, 2:].max(initial=0))
    count = min(1 + len(points) // _STARS_A_COMPONENT, MOST_COMPONENTS, most)
    settings = FitSettings(
        count, seed=seed, tolerance=1e-3, regulariser=spreads**2, split_and_merge=1
    )
    dealt = Points(points, variances)
    mixture = fit_mixture(settings, dealt).mixture
    if clumps := _clumps(points, variances, mixture):
        parts = zip(vars(mixture).values(), clumps, strict=True)
        start = Mixture(*map(np.concatenate, parts))
        mixture = fit_mixture(settings, dealt, start).mixture
    cold = _dispersions(mixture.covariances) < _COLD
    cold &= mixture.weights * len(points) > _LEAST_MEMBERS
    if not cold.any():
        return None
    order = np.argsort(~cold, kind="stable")
    weights, means, covariances = (array[order] for array in vars(mixture).values())
    return Groups(weights, means, covariances, int(cold.sum()))


def _dispersions(covariances: Floats) -> Floats:
    """Of proper motion, in the direction in which it is greatest."""
    return np.sqrt(np.linalg.eigvalsh(covariances[:, :2, :2])[:, -1])


def _clumps(
    points: Floats, variances: Floats, smooth: Mixture
) -> tuple[Floats, Floats, Floats] | None:
    """Weights, means and covariances of the neighbourhoods that deserve a component.

    One does if that gains 2 ln N in ln L: the price of its place among N, twice over.
    """
    from scipy.spatial import KDTree

    count, dimension = points.shape
    near = KDTree(points, balanced_tree=False).query(points, _NEIGHBOURS)[1]
    spread = points[near].var(axis=1, ddof=1).reshape(count, -1, 2).mean(axis=2)
    spread[:, 0] = np.maximum(spread[:, 0], variances[near, 0].mean(axis=1))
    spread = np.maximum(spread, 1e-10)
    own = math.log(_NEIGHBOURS / count) - np.log(2 * np.pi * np.e * spread).sum(axis=1)
    usual = score_samples(smooth, points, variances)[near].mean(axis=1)
    gain = _NEIGHBOURS * (own - usual - 1)
    peaks = np.flatnonzero(
        (gain > 2 * math.log(count)) & (gain >= gain[near].max(axis=1))
    )
    taken = np.zeros(count, bool)
    seeds: list[int] = []
    for star in peaks[np.argsort(-gain[peaks])]:
        if len(seeds) < _MOST_SEEDS and not taken[near[star]].any():
            seeds.append(star)
            taken[near[star]] = True
    if not seeds:
        return None
    covariances = spread[seeds].repeat(2, axis=1)[:, None] * np.eye(dimension)
    weights = np.full(len(seeds), _NEIGHBOURS / count)
    return weights, points[near[seeds]].mean(axis=1), covariances


@kernel
def _weigh(
    stars: Floats,
    components: Floats,
    zeros: tuple[float, ...],
    groups: int,
    likeliest: NDArray[np.intp],
    odds: Floats,
) -> None:
    """Records are (N, W) and (W, K). Beyond 7σ from every group, the odds are low."""
    width, count = components.shape
    densities = np.empty(count)
    for n in range(len(stars)):
        star = gather(stars, n * width, 1, zeros)
        for k in range(count):
            amplitude, chi_square = density((star, gather(components, k, count, zeros)))
            densities[k] = amplitude * exp(-0.5 * min(chi_square, 600.0))
        likeliest[n] = best = densities[:groups].argmax()
        peak = density((star, gather(components, best, count, zeros)))[0]
        field = densities[groups:].sum() + peak * math.exp(-24.5)
        odds[n] = np.log(densities[:groups].sum() / field)
