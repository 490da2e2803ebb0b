"""Nominal absolute magnitudes, which take parallaxes at face value."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.numerics.arrays import numbers_in
from firstrung.settings import Range


def nominal_absolute_mag(mag: ArrayLike, parallax: ArrayLike) -> NDArray[np.float64]:
    """m + 5 log10(ϖ / mas) − 10; NaN if ϖ < 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return numbers_in("mag", mag) + 5 * np.log10(numbers_in("mas", parallax)) - 10


def nominal_parallax(mag: ArrayLike, absolute_mag: ArrayLike) -> NDArray[np.float64]:
    """The parallax, in mas, at which `absolute_mag` appears as `mag`."""
    return 10 ** (0.2 * (np.asarray(absolute_mag) - np.asarray(mag)) + 2)


def inside(
    mag: ArrayLike, parallax: ArrayLike, mag_range: Range, abs_range: Range
) -> NDArray[np.bool_]:
    mag, absolute = numbers_in("mag", mag), nominal_absolute_mag(mag, parallax)
    return (
        (mag_range[0] <= mag)
        & (mag <= mag_range[1])
        & (abs_range[0] <= absolute)
        & (absolute <= abs_range[1])
    )


def inside_before_rounding(
    mag: ArrayLike, parallax: ArrayLike, mag_range: Range, abs_range: Range
) -> NDArray[np.bool_]:
    """`inside`, and the stars that rounding their parallaxes may have put outside.

    If further stars follow beyond those, the table was not cut at that edge, and this
    is just `inside`.
    """
    mag, parallax = numbers_in("mag", mag), numbers_in("mas", parallax)
    step = _last_digit(parallax)

    def within(steps: float) -> NDArray[np.bool_]:
        shifted = (parallax + shift * step for shift in (0, -steps, steps))
        return np.any([inside(mag, p, mag_range, abs_range) for p in shifted], axis=0)

    rounded = within(0.6)
    return within(0) if (within(2) > rounded).any() else rounded


def _last_digit(parallax: NDArray) -> float:
    """The step to which parallaxes were rounded; zero unless it is 0.01 to 1e-5 mas."""
    finite = parallax[np.isfinite(parallax)]
    for digits in range(2, 6):
        if np.allclose(finite, finite.round(digits), rtol=1e-6, atol=0):
            return 10.0**-digits
    return 0.0
