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
    """`count` detected stars: mag, mag_error and colour.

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


def draw_artificial_stars(
    count: int, tip: float, camera: Camera, rng: np.random.Generator
) -> pd.DataFrame:
    """`mag_in`, spread evenly around the tip and the limit, and `mag_out`."""
    mag = rng.uniform(tip - _ABOVE_TIP, camera.limit + _PAST_LIMIT, count)
    stars = pd.DataFrame({"mag_in": mag, "mag_out": camera.observe(mag, rng)})
    stars.attrs = {"simulated": True}
    return stars
