"""A likelihood as a surface over its free parameters, and how to climb it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from firstrung.fitting.parameters import Parameter, checked_values

# From every parameter's value to ln L, or a ln prior, and its derivative by each.
LogLikelihood = Callable[[Mapping[str, float]], tuple[float, Mapping[str, float]]]


@dataclass(frozen=True)
class Point:
    """A place on the surface. `height` is ln L plus any ln prior."""

    position: NDArray[np.float64]
    height: float
    slope: NDArray[np.float64]


class Surface:
    """Positions are the free parameters in units of their rough errors."""

    def __init__(
        self,
        log_likelihood: LogLikelihood,
        parameters: Mapping[str, Parameter],
        fixed: Mapping[str, float],
        prior: LogLikelihood | None = None,
    ) -> None:
        self.log_likelihood, self.prior = log_likelihood, prior
        self.parameters = dict(parameters)
        self.fixed = checked_values(fixed, parameters)
        self.names = [name for name in parameters if name not in fixed]
        free = [parameters[name] for name in self.names]
        self.scales = np.array([parameter.scale for parameter in free])
        self._logarithmic = np.array([p.logarithmic for p in free], dtype=bool)
        self.low, self.high, self.start = (
            self.position({name: getattr(parameters[name], end) for name in self.names})
            for end in ("low", "high", "start")
        )

    def with_parameters(self, changed: Mapping[str, Parameter]) -> "Surface":
        parameters = self.parameters | dict(changed)
        return Surface(self.log_likelihood, parameters, self.fixed, self.prior)

    def position(self, values: Mapping[str, float]) -> NDArray[np.float64]:
        free = np.array([values[name] for name in self.names], dtype=float)
        return np.log(free, out=free, where=self._logarithmic) / self.scales

    def moved(self, position: NDArray, values: Mapping[str, float]) -> NDArray:
        """`position`, with the named parameters set to `values`."""
        return self.position(self.values(position) | dict(values))

    def values(self, position: NDArray) -> dict[str, float]:
        """Every parameter's value, the fixed ones included."""
        free = position * self.scales
        np.exp(free, out=free, where=self._logarithmic)
        values = self.fixed | dict(zip(self.names, free.tolist(), strict=True))
        return {name: values[name] for name in self.parameters}

    def units(self, position: NDArray) -> NDArray[np.float64]:
        """The derivative of each free parameter by its coordinate."""
        return self.scales * np.exp(position * self.scales * self._logarithmic)

    def at(self, position: NDArray) -> Point:
        values = self.values(position)
        height, gradient = self.log_likelihood(values)
        slope = np.array([gradient[name] for name in self.names])
        if self.prior:
            penalty, pull = self.prior(values)
            height += penalty
            slope += [pull.get(name, 0.0) for name in self.names]
        return Point(position, height, slope * self.units(position))

    def climb(
        self, start: NDArray, held: tuple[int, ...] = (), tolerance: float = 1e-7
    ) -> Point:
        """The nearest maximum, with the coordinates `held` where they start."""
        best = self.at(np.clip(start, self.low, self.high))
        first, moving = best, np.delete(np.arange(len(self.names)), held)
        if not len(moving):
            return best
        # SLSQP's first step is as long as the slope, and its tolerance is absolute.
        shrink = max(1.0, np.abs(first.slope[moving]).max() / 10)

        def depth(coordinates: NDArray) -> tuple[float, NDArray]:
            nonlocal best
            position = first.position.copy()
            position[moving] = coordinates
            point = first if (position == first.position).all() else self.at(position)
            if point.height > best.height:
                best = point
            return (first.height - point.height) / shrink, -point.slope[moving] / shrink

        minimize(
            depth,
            first.position[moving],
            jac=True,
            method="SLSQP",
            bounds=Bounds(self.low[moving], self.high[moving]),
            options={"ftol": tolerance / shrink, "maxiter": 200},
        )
        return best

    def at_bound(self, position: NDArray) -> NDArray[np.bool_]:
        return np.minimum(position - self.low, self.high - position) < 1e-3

    def curvature(self, position: NDArray, step: float = 0.01) -> NDArray[np.float64]:
        """Minus the Hessian, from central differences of the analytic gradient."""
        rows = np.array(
            [
                self.at(position - shift).slope - self.at(position + shift).slope
                for shift in step * np.eye(len(position))
            ]
        ).reshape(len(position), len(position))
        return (rows + rows.T) / (4 * step)
