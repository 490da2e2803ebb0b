"""Density laws of the field giants. To add one, write a class and list it in LAWS.

A law is a named tuple of up to three parameters, with
- `bounds()`: a `Parameter` for each;
- `density(distance, sin_b)`: stars per unit volume, on any scale, then its derivatives
  by the three parameters. This is compiled into the kernels, so it is plain arithmetic;
- `reach(sin_b)`: the distance over which its farthest component falls by a factor e;
- `draw(sin_b, rng)`: distances of all stars along each sight line, for the simulator.

Distances are in kpc, and `sin_b` is absolute.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.fitting.parameters import Parameter
from firstrung.numerics.compiled import INLINE_OPTIONS
from firstrung.numerics.vector_math import exp, log

SUN_TO_CENTRE = 8.2
HALO_EDGE = 100.0

Density = tuple[float, float, float, float]


def _height(start: float, scale: float, high: float = 30.0) -> Parameter:
    return Parameter(start, 0.1, high, scale, logarithmic=True, unit="kpc")


class Exponential(NamedTuple):
    """exp(−|z| / h): Li et al. 2022, Eq. 9."""

    scale_height: float

    @staticmethod
    def bounds() -> tuple[Parameter, ...]:
        return (_height(2.0, 0.02),)

    def density(self, distance: float, sin_b: float) -> Density:
        heights = distance * sin_b / self.scale_height
        disc = exp(-heights)
        return disc, disc * heights / self.scale_height, 0.0, 0.0

    def reach(self, sin_b: float) -> float:
        return self.scale_height / sin_b

    def draw(self, sin_b: NDArray, rng: np.random.Generator) -> NDArray:
        return rng.standard_gamma(3, sin_b.shape) * self.scale_height / sin_b


class TwoComponent(NamedTuple):
    """exp(−|z| / h) + outer_ratio exp(−|z| / outer_height)."""

    scale_height: float
    outer_height: float
    outer_ratio: float

    @staticmethod
    def bounds() -> tuple[Parameter, ...]:
        ratio = Parameter(0.03, 1e-5, 10.0, 0.1, logarithmic=True)
        return _height(1.2, 0.03), _height(4.0, 0.05, 100.0), ratio

    def density(self, distance: float, sin_b: float) -> Density:
        z = distance * sin_b
        inner = exp(-z / self.scale_height)
        outer = exp(-z / self.outer_height)
        return (
            inner + self.outer_ratio * outer,
            inner * z / (self.scale_height * self.scale_height),
            self.outer_ratio * outer * z / (self.outer_height * self.outer_height),
            outer,
        )

    def reach(self, sin_b: float) -> float:
        return max(self.scale_height, self.outer_height) / sin_b

    def draw(self, sin_b: NDArray, rng: np.random.Generator) -> NDArray:
        outer = self.outer_ratio * self.outer_height**3
        is_outer = rng.random(sin_b.shape) < outer / (outer + self.scale_height**3)
        height = np.where(is_outer, self.outer_height, self.scale_height)
        return rng.standard_gamma(3, sin_b.shape) * height / sin_b


class DiscHalo(NamedTuple):
    """exp(−|z| / h) + halo_ratio (r / R)^−halo_slope exp(−D / HALO_EDGE).

    r² = R² + D² is the squared distance from the Galactic centre, averaged over
    longitude, and R the Sun's. The edge keeps the number of halo stars finite.
    """

    scale_height: float
    halo_slope: float
    halo_ratio: float

    @staticmethod
    def bounds() -> tuple[Parameter, ...]:
        ratio = Parameter(0.02, 1e-5, 10.0, 0.1, logarithmic=True)
        return _height(1.2, 0.03), Parameter(3.5, 1.0, 10.0, 0.2), ratio

    def density(self, distance: float, sin_b: float) -> Density:
        heights = distance * sin_b / self.scale_height
        disc = exp(-heights)
        ln_radius = 0.5 * log(1 + distance * distance / SUN_TO_CENTRE**2)
        halo = exp(-self.halo_slope * ln_radius - distance / HALO_EDGE)
        return (
            disc + self.halo_ratio * halo,
            disc * heights / self.scale_height,
            -self.halo_ratio * halo * ln_radius,
            halo,
        )

    def reach(self, sin_b: float) -> float:
        return max(self.scale_height / sin_b, HALO_EDGE)

    def draw(self, sin_b: NDArray, rng: np.random.Generator) -> NDArray:
        edges = np.geomspace(0.01, 30 * HALO_EDGE, 4001)
        middle = np.sqrt(edges[1:] * edges[:-1])
        halo = np.hypot(1, middle / SUN_TO_CENTRE) ** -self.halo_slope
        shells = middle**2 * np.diff(edges) * halo * np.exp(-middle / HALO_EDGE)
        within = self.halo_ratio * np.cumsum(np.r_[0, shells])
        disc = 2 * (self.scale_height / sin_b) ** 3
        rank = rng.random(sin_b.shape) * (within[-1] + disc)
        in_disc = Exponential(self.scale_height).draw(sin_b, rng)
        return np.where(rank < within[-1], np.interp(rank, within, edges), in_disc)


LAWS: dict[str, Any] = {
    "exponential": Exponential,
    "two-component": TwoComponent,
    "disc-halo": DiscHalo,
}


def law_named(name: str) -> Any:
    if name not in LAWS:
        raise InputError(f"no density law is named {name!r}; choose {', '.join(LAWS)}")
    return LAWS[name]


def law_from(name: str, values: Mapping[str, float]) -> Any:
    law = law_named(name)
    return law(*(float(values[field]) for field in law._fields))


def density_of(self: Any, distance: float, sin_b: float) -> Density:
    """`law.density`, in the form that a kernel can call."""
    return self.density(distance, sin_b)


def reach_of(self: Any, sin_b: float) -> float:
    """`law.reach`, in the form that a kernel can call."""
    return self.reach(sin_b)


@overload(density_of, strict=False, jit_options=INLINE_OPTIONS)
def _compiled_density(self: Any, distance: Any, sin_b: Any) -> Any:
    return self.instance_class.density


@overload(reach_of, strict=False, jit_options=INLINE_OPTIONS)
def _compiled_reach(self: Any, sin_b: Any) -> Any:
    return self.instance_class.reach
