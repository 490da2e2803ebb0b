"""The parameters of the two populations, and what is loosely known of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from firstrung.branch.colour import ColourLaw
from firstrung.branch.luminosity import Shape, shape_of
from firstrung.branch.milky_way import MilkyWay
from firstrung.branch.typical import COLOUR_STEP, SLOPE_ABOVE
from firstrung.fitting.parameters import GaussianPrior, Parameter

POPULATIONS = ("disc", "halo")
COLOUR_FIELDS = tuple(field for field in ColourLaw._fields if field != "bluest")
_OWN = ("colour", "slope", "width")


def colour_parameter(population: str, field: str) -> str:
    """The name of a field of `ColourLaw`. The populations share all but three."""
    name = field if field == "colour" else f"colour_{field}"
    return f"{population}_{name}" if field in _OWN else name


class Model(NamedTuple):
    """The parameters' values, in the form that the kernels take."""

    shape: Shape
    galaxy: MilkyWay
    disc: ColourLaw
    halo: ColourLaw
    offset: float
    error_scale: float

    @classmethod
    def of(cls, values: Mapping[str, float]) -> Self:
        disc, halo = (
            ColourLaw(
                **{f: float(values[colour_parameter(kind, f)]) for f in COLOUR_FIELDS}
            )
            for kind in POPULATIONS
        )
        galaxy = MilkyWay(*(float(values[name]) for name in MilkyWay._fields))
        offset = float(values.get("parallax_offset", 0.0))
        scale = float(values["error_scale"])
        return cls(shape_of(values), galaxy, disc, halo, offset, scale)


def _positive(
    start: float, low: float, high: float, scale: float, unit: str = ""
) -> Parameter:
    return Parameter(start, low, high, scale, logarithmic=True, unit=unit)


ERROR_SCALE = Parameter(1.2, 0.3, 4.0, 0.1)
# Each with the width of a Gaussian prior about its start; in the logarithm, if it is
# searched in that. They keep a population that a table hardly holds from running away.
# All but the colour above the tip are far wider than what 1,000 stars measure.
NUISANCES = {
    "scale_height": (_positive(0.9, 0.2, 10.0, 0.04, "kpc"), 0.7),
    "scale_length": (_positive(2.5, 0.7, 100.0, 0.06, "kpc"), 0.7),
    "halo_ratio": (_positive(0.03, 1e-5, 100.0, 0.1), 2.0),
    "halo_slope": (Parameter(3.0, 0.0, 8.0, 0.15), 1.0),
    "halo_flattening": (_positive(0.7, 0.2, 3.0, 0.05), 0.5),
    "halo_tilt": (Parameter(0.0, -0.8, 0.8, 0.04), 0.3),
    "halo_dipole": (Parameter(0.0, -4.0, 4.0, 0.15), 1.0),
    "disc_colour": (Parameter(2.0, 1.0, 5.0, 0.03, unit="mag"), 0.6),
    "disc_colour_slope": (Parameter(0.45, -1.0, 2.0, 0.03), 0.3),
    "disc_colour_width": (_positive(0.2, 0.03, 1.5, 0.05), 0.7),
    "halo_colour": (Parameter(1.5, 0.9, 3.0, 0.02, unit="mag"), 0.2),
    "halo_colour_slope": (Parameter(0.45, -1.0, 2.0, 0.03), 0.3),
    "halo_colour_width": (_positive(0.15, 0.03, 1.5, 0.05), 0.7),
    "colour_bend": (Parameter(0.05, -0.5, 0.6, 0.02), 0.1),
    "colour_narrowing": (Parameter(0.0, -1.0, 1.5, 0.05), 0.4),
    "colour_slope_above": (Parameter(SLOPE_ABOVE[0], -1.5, 3.0, 0.08), SLOPE_ABOVE[1]),
    "colour_step": (Parameter(COLOUR_STEP[0], -1.0, 1.5, 0.04), COLOUR_STEP[1]),
}


@dataclass(frozen=True)
class WithNuisances:
    """A stated prior, and those of NUISANCES on the parameters that it leaves out."""

    stated: GaussianPrior | None = None

    def __call__(self, values: Mapping[str, float]) -> tuple[float, dict[str, float]]:
        total, slopes = self.stated(values) if self.stated else (0.0, {})
        for name, (parameter, width) in NUISANCES.items():
            if name in slopes:
                continue
            offset, unit = values[name] - parameter.start, 1.0
            if parameter.logarithmic:
                offset, unit = math.log(values[name] / parameter.start), values[name]
            total -= 0.5 * (offset / width) ** 2
            slopes[name] = -offset / width**2 / unit
        return total, slopes
