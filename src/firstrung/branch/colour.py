"""The colour of a giant, given its luminosity.

With `luminosity.luminosity_function` this is the giant branch: stars per magnitude and
per unit of colour are the product of the two.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from firstrung.numerics.compiled import INLINE_OPTIONS

# The V−I towards which giant branches of all metallicities converge.
BLUEST = 0.6
# With this factor a logistic function is within 0.01 of Φ.
LOGISTIC = 1.7


class ColourLaw(NamedTuple):
    """ln(colour − bluest) is Gaussian about a curve in x = M − tip.

    Attributes:
        colour: The median colour at the tip.
        slope: Below the tip the curve falls by slope x − bend x².
        slope_above: Above the tip it rises by slope_above |x|.
        width: The standard deviation at the tip and above it.
        narrowing: Below the tip the width is less by a factor exp(narrowing x).
        bluest: BLUEST for V−I; other colours have their own.
        step: The asymptotic giants' curve starts this far above the red giants' end.
    """

    colour: float
    slope: float
    bend: float
    slope_above: float
    width: float
    narrowing: float
    bluest: float = BLUEST
    step: float = 0.0

    def track(
        self, below_tip: ArrayLike, blur: ArrayLike = 1e-9
    ) -> tuple[NDArray, NDArray]:
        """The mean and standard deviation of ln(colour − bluest).

        `blur` is the error of x, which smooths the step.
        """
        x = np.asarray(below_tip, float)
        below, above = np.maximum(x, 0), np.maximum(-x, 0)
        centre = math.log(self.colour - self.bluest) + reddening(self, below, above)
        centre = centre + self.step * expit(-LOGISTIC * x / np.asarray(blur))
        return centre, self.width * np.exp(-self.narrowing * below)

    def density(self, colour: ArrayLike, below_tip: ArrayLike) -> NDArray:
        """p(colour | x), per magnitude of colour."""
        centre, width = self.track(below_tip)
        ln_excess = log_excess(colour, self.bluest)
        exponent = -0.5 * ((ln_excess - centre) / width) ** 2 - ln_excess
        return np.exp(exponent) / (math.sqrt(2 * math.pi) * width)

    def draw(
        self, below_tip: ArrayLike, rng: np.random.Generator, blur: ArrayLike = 1e-9
    ) -> NDArray:
        return self.bluest + rng.lognormal(*self.track(below_tip, blur))


def log_excess(colour: ArrayLike, bluest: float = BLUEST) -> NDArray:
    """ln(colour − bluest), finite for any colour."""
    return np.log(np.clip(np.asarray(colour) - bluest, 1e-30, 1e30))


@register_jitable(**INLINE_OPTIONS)
def reddening(law: ColourLaw, below: Any, above: Any) -> Any:
    """The curve, from its value at the tip and without the step.

    `below` or `above` is |x|, and the other 0. They are arrays in Python, and numbers
    in a kernel.
    """
    return (law.bend * below - law.slope) * below + law.slope_above * above
