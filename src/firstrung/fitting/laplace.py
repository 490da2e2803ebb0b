"""One parameter's marginal posterior, the others integrated by Laplace's method."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from firstrung.errors import FitError
from firstrung.fitting.newton import NewtonSurface
from firstrung.fitting.parameters import GaussianPrior
from firstrung.fitting.surface import Point
from firstrung.numerics.threads import thread_map

# The nodes go on until the posterior has fallen by the first of these, in its
# logarithm. At an end of the parameter's range it must have fallen by the second.
_DEEPEST, _DEEP_ENOUGH = 8.0, 4.5
_GRID = 2000


@dataclass(frozen=True)
class Marginal:
    """At each of the ascending `nodes`, the others are Gaussian about their `modes`.

    `modes` and `covariances` are of the values of the parameters in `names`.
    """

    nodes: NDArray
    ln_density: NDArray
    names: list[str]
    modes: NDArray
    covariances: NDArray

    def density(self, blur: float = 0.0) -> tuple[NDArray, NDArray]:
        """A fine grid and the density on it, convolved with a Gaussian of `blur`."""
        first, last = self.nodes[[0, -1]]
        grid, step = np.linspace(first - 5 * blur, last + 5 * blur, _GRID, retstep=True)
        curve = CubicSpline(self.nodes, self.ln_density - self.ln_density.max())
        density = (
            np.exp(curve(grid.clip(first, last))) * (first <= grid) * (grid <= last)
        )
        if blur:
            density = gaussian_filter1d(
                density, blur / step, mode="constant", truncate=6
            )
        return grid, density / (density.sum() * step)

    def quantiles(self, levels: ArrayLike, blur: float = 0.0) -> NDArray[np.float64]:
        grid, density = self.density(blur)
        below = cumulative_trapezoid(density, grid, initial=0)
        return np.interp(np.asarray(levels), below / below[-1], grid)

    def others_at(self, value: float) -> dict[str, float]:
        modes = (float(np.interp(value, self.nodes, column)) for column in self.modes.T)
        return dict(zip(self.names, modes, strict=True))

    def moments(self, name: str) -> tuple[float, float]:
        """Another parameter's posterior mean and standard deviation."""
        index = self.names.index(name)
        weights = np.exp(self.ln_density - self.ln_density.max())
        mean = np.average(self.modes[:, index], weights=weights)
        squares = (self.modes[:, index] - mean) ** 2 + self.covariances[:, index, index]
        return float(mean), float(np.sqrt(np.average(squares, weights=weights)))

    def under(self, new: GaussianPrior, old: GaussianPrior) -> Self:
        """The marginal density if `new` stood in place of the prior `old`.

        The ratio of the two is integrated over each node's Gaussian in closed form.
        The modes and covariances stay as they were.
        """
        places = [self.names.index(name) for name in old.names]
        change = np.linalg.inv(new.covariance) - np.linalg.inv(old.covariance)
        gains = []
        for mode, whole in zip(self.modes, self.covariances, strict=True):
            values = dict(zip(self.names, mode, strict=True))
            (after, pull), (before, former_pull) = new(values), old(values)
            slope = np.array([pull[name] - former_pull[name] for name in old.names])
            covariance = whole[np.ix_(places, places)]
            narrowing = np.eye(len(places)) + covariance @ change
            moved = slope @ np.linalg.solve(narrowing, covariance @ slope)
            gains.append(after - before + (moved - np.linalg.slogdet(narrowing)[1]) / 2)
        return replace(self, ln_density=self.ln_density + gains)


def marginalise(surface: NewtonSurface, sought: str, step: float) -> Marginal:
    """Step outwards from the surface's start, which is its maximum, to both tails.

    The height is taken as a density in the surface's coordinates, and no other
    parameter's bound may matter. The result depends on no random number.
    """
    index = surface.names.index(sought)
    others = np.delete(np.arange(len(surface.names)), index)
    inner, top = np.ix_(others, others), surface.at(surface.start)
    first = top, surface.metric

    def walk(sign: int) -> list[tuple[Point, NDArray]]:
        nodes, stride = [first], sign * step / surface.scales[index]
        while nodes[-1][0].height > top.height - _DEEPEST:
            point, metric = nodes[-1]
            guess = point.position.copy()
            guess[index] += stride
            if not surface.low[index] <= guess[index] <= surface.high[index]:
                if point.height < top.height - _DEEP_ENOUGH:
                    break
                raise FitError(f"the posterior of {sought} reaches an end of its range")
            guess[others] -= stride * np.linalg.solve(
                metric[inner], metric[others, index]
            )
            point = surface.climb(guess, (index,), 1e-3, metric)
            nodes.append((point, surface.curvature_at(point)))
        return nodes[1:]

    before, after = thread_map(walk, (-1, 1))
    rows = []
    for point, metric in (*before[::-1], first, *after):
        values, units = surface.values(point.position), surface.units(point.position)
        free = np.array([values[name] for name in surface.names])
        ln_density = point.height - np.linalg.slogdet(metric[inner])[1] / 2
        covariance = np.linalg.inv(metric[inner]) * np.outer(units, units)[inner]
        rows.append((values[sought], ln_density, free[others], covariance))
    nodes, heights, modes, covariances = map(np.array, zip(*rows, strict=True))
    names = [surface.names[other] for other in others]
    return Marginal(nodes, heights, names, modes, covariances)
