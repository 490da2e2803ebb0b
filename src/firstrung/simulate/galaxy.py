"""Mock photometry of a galaxy's red giants, and artificial stars to go with it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from firstrung.branch.random_magnitudes import draw_magnitudes
from firstrung.settings import Mag, Section

# True magnitudes are drawn from this far above the tip, to well past the limit.
_ABOVE_TIP = 2.5
_PAST_LIMIT = 1.5


class Camera(Section):
    """Half the stars of magnitude `limit` are found; the loss sets in over `softness`.

    `scatter` and `bias` are those at the limit. They fall by ten for each 2.5 mag
    brighter, the scatter to a `floor`.
    """

    limit: Mag = Field(kw_only=False)
    softness: Mag = 0.2
    scatter: Mag = 0.15
    bias: Mag = 0.0
    floor: Mag = 0.01

    def error(self, mag: NDArray) -> NDArray[np.float64]:
        return np.hypot(self.floor, self.scatter * self._faintness(mag))

    def observe(self, mag: NDArray, rng: np.random.Generator) -> NDArray[np.float64]:
        """Measured magnitudes; NaN for the stars that are missed."""
        found = mag < rng.logistic(self.limit, self.softness, len(mag))
        measured = rng.normal(mag + self.bias * self._faintness(mag), self.error(mag))
        return np.where(found, measured, np.nan)

    def _faintness(self, mag: NDArray) -> NDArray[np.float64]:
        return 10 ** (0.4 * np.minimum(mag - self.limit, 0.5))


def draw_galaxy(
    count: int, truth: Mapping[str, float], camera: Camera, rng: np.random.Generator
) -> pd.DataFrame:
    """A mock galaxy of `count` detected stars, with mag, mag_error and colour.

    `truth` holds tip, alpha, beta and gamma. Colours only dress the diagram: they
    redden up the branch, and have no effect on the tip.
    """
    span = truth["tip"] - _ABOVE_TIP, camera.limit + _PAST_LIMIT
    mag = np.empty(0)
    while len(mag) < count:
        measured = camera.observe(draw_magnitudes(2 * count, truth, *span, rng), rng)
        mag = np.append(mag, measured[np.isfinite(measured)])
    mag = mag[:count]
    error = camera.error(mag)
    rise = np.exp(-0.6 * np.maximum(mag - truth["tip"], -0.5))
    colour = rng.normal(0.75 + rise * rng.lognormal(-0.6, 0.3, count), 1.5 * error)
    stars = pd.DataFrame({"mag": mag, "mag_error": error, "colour": colour})
    stars.attrs = {"simulated": True, "truth": dict(truth)}
    return stars


class Population(Section):
    """A field's stars, by recipes that are not those of the fitted model."""

    tip: Mag = Field(kw_only=False)
    """Of the giants whose F606W−F814W is 1.1."""
    redness: float = 0.15
    """The tip's colour is 1 plus a gamma variate of shape 2 and this scale."""
    asymptotic: float = 0.1
    """Asymptotic giants above the tip, for each red giant in the magnitude below it."""
    young: float = 0.0
    """Stars of the blue plume for each red giant. Red supergiants come with them."""
    foreground: float = 10.0
    """Stars of the Milky Way, per magnitude."""


def draw_field(
    giants: int, population: Population, camera: Camera, rng: np.random.Generator
) -> pd.DataFrame:
    """F606W and F814W, with errors, of so many `giants` within 1 mag of its tip.

    Each giant lies on the branch of its own metallicity, which ends at a tip that is
    level up to a colour of 1.5 and then falls. The camera sees 0.8 mag deeper in F606W.
    """
    depth = camera.limit + _PAST_LIMIT - population.tip

    def on_branch(below: NDArray) -> tuple[NDArray, NDArray]:
        at_tip = 1 + rng.gamma(2, population.redness, len(below))
        fan = np.exp(-0.45 * below * np.sqrt(at_tip))
        return below + 0.3 * np.maximum(at_tip - 1.5, 0), 0.65 + (at_tip - 0.65) * fan

    def rising(count: float, slope: float, top: float) -> NDArray:
        """Depths from `top` down, of which `count` are within 1 mag below the tip."""
        growth = 10 ** (slope * np.array([top, depth]))
        number = rng.poisson(count * np.diff(growth)[0] / (10**slope - 1))
        return np.log10(rng.uniform(growth[0], growth[1], number)) / slope

    heights = rng.triangular(0, 0.3, 1.2, rng.poisson(giants * population.asymptotic))
    above, colour = on_branch(0 * heights)
    clump = rng.normal(
        (3.6, 0.68), (0.18, 0.05), (rng.poisson(20 * giants) * (depth > 3), 2)
    )
    plume, supergiants = (
        rising(giants * population.young * share, slope, -3)
        for share, slope in ((1, 0.45), (0.3, 0.25))
    )
    near = rng.uniform(-4, depth, rng.poisson(population.foreground * (depth + 4)))
    below, colour = np.hstack(
        [
            on_branch(rising(giants, 0.3, 0)),
            (above - heights, colour + heights * rng.exponential(0.6, len(heights))),
            clump.T,
            (plume, rng.normal(-0.05, 0.1, len(plume))),
            (supergiants, rng.normal(0.9 - 0.08 * supergiants, 0.06)),
            (near, rng.uniform(0.5, 2.8, len(near))),
        ]
    )
    stars = {}
    for band, mag, deeper in (("F606W", below + colour, 0.8), ("F814W", below, 0)):
        own = camera.replace(limit=camera.limit + deeper)
        stars[band] = own.observe(population.tip + mag, rng)
        stars[f"{band}_err"] = own.error(stars[band])
    table = pd.DataFrame(stars).dropna(ignore_index=True)
    table.attrs = {"simulated": True, "truth": {"tip": population.tip}}
    return table


def draw_artificial_stars(
    count: int, tip: float, camera: Camera, rng: np.random.Generator
) -> pd.DataFrame:
    """`mag_in`, spread evenly around the tip and the limit, and `mag_out`."""
    mag = rng.uniform(tip - _ABOVE_TIP, camera.limit + _PAST_LIMIT, count)
    stars = pd.DataFrame({"mag_in": mag, "mag_out": camera.observe(mag, rng)})
    stars.attrs = {"simulated": True}
    return stars
