"""The luminosity function: a broken power law (Li et al. 2022, Eq. 7)."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.numerics.compiled import inline
from firstrung.numerics.vector_math import exp, tail_ratio

LN_10 = math.log(10)
LUMINOSITY_PARAMETERS = ("tip", "alpha", "beta", "gamma")
_GAUSSIAN_PEAK = 1 / math.sqrt(2 * math.pi)

# tip, alpha ln 10, 10**beta, gamma ln 10
Shape = tuple[float, float, float, float]


def luminosity_function(mag: ArrayLike, values: Mapping[str, float]) -> NDArray:
    """Stars per magnitude, relative to just brighter than the tip."""
    x = np.asarray(mag) - values["tip"]
    faint = values["alpha"] * x + values["beta"]
    return 10 ** np.where(x >= 0, faint, values["gamma"] * x)


def shape_of(values: Mapping[str, float]) -> Shape:
    """The parameters in the form that `smeared` takes."""
    tip, alpha, beta, gamma = (float(values[name]) for name in LUMINOSITY_PARAMETERS)
    return tip, alpha * LN_10, 10**beta, gamma * LN_10


@inline
def smeared(
    mag: float, error: float, shape: Shape
) -> tuple[float, float, float, float, float]:
    """The luminosity function convolved with a Gaussian of width `error`, at `mag`.

    Returns its value, then its derivatives by tip, alpha, beta and gamma. On each side
    of the tip the convolution is an exponential times Φ. Written with the tail ratio,
    both sides share one Gaussian, and neither overflows nor cancels.
    """
    tip, faint_rate, step, bright_rate = shape
    x = mag - tip
    z = x / error
    variance = error * error
    gaussian = exp(-0.5 * z * z)

    faint_z = z + faint_rate * error
    faint = gaussian * tail_ratio(abs(faint_z))
    whole = exp(faint_rate * (x + 0.5 * faint_rate * variance))
    faint = step * (whole - faint if faint_z > 0 else faint)

    bright_z = z + bright_rate * error
    bright = gaussian * tail_ratio(abs(bright_z))
    whole = exp(bright_rate * (x + 0.5 * bright_rate * variance))
    bright = whole - bright if bright_z < 0 else bright

    edge = gaussian * _GAUSSIAN_PEAK / error
    return (
        faint + bright,
        (1 - step) * edge - faint_rate * faint - bright_rate * bright,
        LN_10 * ((x + faint_rate * variance) * faint + step * variance * edge),
        LN_10 * faint,
        LN_10 * ((x + bright_rate * variance) * bright - variance * edge),
    )


@inline
def smeared_afar(
    mag: float, error: float, shape: Shape
) -> tuple[float, float, float, float, float]:
    """`smeared` many errors from the tip, where only one side's power law counts."""
    tip, faint_rate, step, bright_rate = shape
    x = mag - tip
    rate = faint_rate if x > 0 else bright_rate
    shift = rate * error * error
    whole = exp(rate * (x + 0.5 * shift))
    faint, bright = (step * whole, 0.0) if x > 0 else (0.0, whole)
    return (
        faint + bright,
        -rate * (faint + bright),
        LN_10 * (x + shift) * faint,
        LN_10 * faint,
        LN_10 * (x + shift) * bright,
    )
