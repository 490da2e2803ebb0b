"""A likelihood as a surface over its free parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from firstrung.fitting.parameters import Parameter, checked_values
from firstrung.fitting.result import Maximum

# From every parameter's value to ln L, or a ln prior, and its derivative by each.
LogLikelihood = Callable[[Mapping[str, float]], tuple[float, Mapping[str, float]]]
_FLATTEST = 1e-3
# Of the finite differences, in units of the parameters' rough errors.
_CENTRAL_STEP, _FORWARD_STEP = 0.01, 0.02


@dataclass(frozen=True)
class Point:
    """A place on the surface. `height` is ln L plus any ln prior.

    `metric` is the curvature, as far as the climb that ended here has learnt it.
    """

    position: NDArray[np.float64]
    height: float
    slope: NDArray[np.float64]
    metric: NDArray | None = None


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
        # A search comes back to the points that it has found.
        self._known = lru_cache(64)(lambda *pairs: log_likelihood(dict(pairs)))

    def with_parameters(self, changed: Mapping[str, Parameter]) -> "Surface":
        parameters = self.parameters | dict(changed)
        other = Surface(self.log_likelihood, parameters, self.fixed, self.prior)
        other._known = self._known
        return other

    def starting_at(self, position: NDArray) -> "Surface":
        values = self.values(position)
        return self.with_parameters(
            {n: replace(self.parameters[n], start=values[n]) for n in self.names}
        )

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
        height, gradient = self._known(*values.items())
        slope = np.array([gradient[name] for name in self.names])
        if self.prior:
            penalty, pull = self.prior(values)
            height += penalty
            slope += [pull.get(name, 0.0) for name in self.names]
        return Point(position, height, slope * self.units(position))

    def at_bound(self, position: NDArray) -> NDArray[np.bool_]:
        return np.minimum(position - self.low, self.high - position) < 1e-3

    def curvature(self, position: NDArray) -> NDArray[np.float64]:
        """Minus the Hessian, from central differences of the analytic gradient."""
        rows = np.array(
            [
                self.at(position - shift).slope - self.at(position + shift).slope
                for shift in _CENTRAL_STEP * np.eye(len(position))
            ]
        ).reshape(len(position), len(position))
        return (rows + rows.T) / (4 * _CENTRAL_STEP)

    @cached_property
    def metric(self) -> NDArray[np.float64]:
        """The curvature with which a climb sets out, unless it is given a better."""
        return self.metric_at(self.at(self.start))

    def metric_at(self, point: Point) -> NDArray[np.float64]:
        """Minus the Hessian by forward differences, made positive definite."""
        shifts = _FORWARD_STEP * np.eye(len(self.names))
        rows = np.array(
            [point.slope - self.at(point.position + s).slope for s in shifts]
        )
        rows = np.nan_to_num(rows).reshape(shifts.shape)
        curvatures, axes = np.linalg.eigh((rows + rows.T) / (2 * _FORWARD_STEP))
        return axes * np.maximum(np.abs(curvatures), _FLATTEST) @ axes.T

    def metric_of(self, fit: Maximum) -> NDArray[np.float64] | None:
        """The curvature that `fit` measured, if it did in every free parameter."""
        names = list(fit.covariance)
        if not self.names or not set(self.names) <= set(names):
            return None
        covariance = [[fit.covariance[a][b] for b in names] for a in names]
        free = [names.index(name) for name in self.names]
        units = self.units(self.position(fit.values))
        return np.linalg.inv(covariance)[np.ix_(free, free)] * np.outer(units, units)
