"""One parameter's marginal posterior, the others integrated by Laplace's method."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.special import logsumexp, softmax

from firstrung.errors import FitError
from firstrung.fitting.newton import along_ridge, climb
from firstrung.fitting.parameters import GaussianPrior
from firstrung.fitting.surface import Point, Surface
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
        """The marginal density if the prior `old` had the mean of `new`.

        The ratio of the two is an exponential, whose mean over each node's Gaussian
        has a closed form. The modes and covariances stay as they were.
        """
        places = [self.names.index(name) for name in old.names]
        slope = np.linalg.solve(old.covariance, np.subtract(new.mean, old.mean))
        spread = slope @ self.covariances[:, places][:, :, places] @ slope
        gains = self.modes[:, places] @ slope + spread / 2
        return replace(self, ln_density=self.ln_density + gains)


class _Node(NamedTuple):
    best: Point
    metric: NDArray
    value: float
    ln_density: float
    mean: NDArray
    covariance: NDArray


def marginalise(
    surface: Surface,
    sought: str,
    step: float,
    summed: tuple[str, NDArray] | None = None,
) -> Marginal:
    """Step outwards from the surface's start, which is its maximum, to both tails.

    The height is taken as a density in the surface's coordinates, and no other
    parameter's bound may matter. The result depends on no random number.

    Args:
        summed: A parameter that is far from Gaussian, and evenly spaced values of it.
            It is summed over those, and Laplace's method is left the rest.
    """
    index = surface.names.index(sought)
    others = np.delete(np.arange(len(surface.names)), index)
    held = (index, surface.names.index(summed[0])) if summed else (index,)
    rest = np.delete(np.arange(len(surface.names)), held)
    inner, top = np.ix_(rest, rest), surface.at(surface.start)

    def moved(point: Point, metric: NDArray, name: str, value: float) -> Point:
        """The highest point at that value of one of `held`, with the other as it is."""
        guess = along_ridge(surface, point.position, metric, held, {name: value})
        return climb(surface, guess, held, 1e-2 if summed else 1e-3, metric)

    def node(point: Point, metric: NDArray) -> _Node:
        points = [point]
        if summed:
            name, grid = summed
            nearest = np.abs(grid - surface.values(point.position)[name]).argmin()
            points = [moved(point, metric, name, grid[nearest])]
            for side in (grid[nearest + 1 :], grid[:nearest][::-1]):
                last = points[0]
                for value in side:
                    points.append(last := moved(last, metric, name, value))
                    if last.height < points[0].height - _DEEP_ENOUGH:
                        break
        heights = np.array([one.height for one in points])
        values = [surface.values(one.position) for one in points]
        free = np.array([[one[surface.names[i]] for i in others] for one in values])
        mean = softmax(heights) @ free
        best, within = points[heights.argmax()], np.zeros_like(metric)
        within[inner] = np.linalg.inv(metric[inner])
        within *= np.outer(*[surface.units(best.position)] * 2)
        between = (free - mean).T * softmax(heights) @ (free - mean)
        ln_density = logsumexp(heights) - np.linalg.slogdet(metric[inner])[1] / 2
        covariance = within[np.ix_(others, others)] + between
        return _Node(best, metric, values[0][sought], ln_density, mean, covariance)

    first, limits = node(top, surface.metric_at(top)), surface.parameters[sought]

    def walk(sign: int) -> list[_Node]:
        nodes = [first]
        while (fall := first.ln_density - nodes[-1].ln_density) < _DEEPEST:
            last, value = nodes[-1], nodes[-1].value + sign * step
            if not limits.low <= value <= limits.high:
                if fall > _DEEP_ENOUGH:
                    break
                raise FitError(f"the posterior of {sought} reaches an end of its range")
            point = moved(last.best, last.metric, sought, value)
            nodes.append(node(point, surface.metric_at(point)))
        return nodes[1:]

    before, after = thread_map(walk, (-1, 1))
    columns = zip(*(one[2:] for one in (*before[::-1], first, *after)), strict=True)
    nodes, heights, means, covariances = map(np.array, columns)
    names = [surface.names[other] for other in others]
    return Marginal(nodes, heights, names, means, covariances)
