"""The window in observed magnitude and parallax that defines a sample of giants."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.errors import InputError


@dataclass(frozen=True)
class Selection:
    """Limits on apparent magnitude, and on nominal absolute magnitude.

    A sample carries its selection as `table.attrs["selection"]`, which is
    `dataclasses.asdict` of this, and the likelihood is normalised over it (Eq. 11).
    """

    mag_range: tuple[float, float]
    abs_range: tuple[float, float] = (-5.0, -3.0)

    def __post_init__(self) -> None:
        for name in ("mag_range", "abs_range"):
            low, high = map(float, getattr(self, name))
            if not -math.inf < low < high < math.inf:
                raise InputError(
                    f"{name} must be two finite magnitudes, the brighter first, "
                    f"not {low:g} and {high:g}"
                )
            object.__setattr__(self, name, (low, high))

    def __str__(self) -> str:
        ends = (*self.mag_range, *self.abs_range)
        return "mag {:.4g} to {:.4g} and nominal M {:.3g} to {:.3g}".format(*ends)

    def contains(self, mag: ArrayLike, parallax: ArrayLike) -> NDArray[np.bool_]:
        """Which stars lie inside, edges included. NaN lies outside."""
        mag, absolute = np.asarray(mag), nominal_absolute_mag(mag, parallax)
        return (
            (self.mag_range[0] <= mag)
            & (mag <= self.mag_range[1])
            & (self.abs_range[0] <= absolute)
            & (absolute <= self.abs_range[1])
        )

    def admits(self, mag: ArrayLike, parallax: ArrayLike) -> NDArray[np.bool_]:
        """`contains`, and the stars that only the rounding of a table put outside.

        A table that was selected and then rounded has a few stars just beyond an edge,
        and none a little farther. They belong to the sample, and to drop them would
        thin that edge. If stars go on beyond the edge, the table was not cut there.
        """
        mag, parallax = np.asarray(mag, float), np.asarray(parallax, float)
        step = _last_digit(parallax)

        def within(steps: float) -> NDArray[np.bool_]:
            shifts = (0, -steps * step, steps * step)
            return np.any([self.contains(mag, parallax + s) for s in shifts], axis=0)

        rounded = within(0.6)
        return self.contains(mag, parallax) if (within(2) > rounded).any() else rounded


def _last_digit(parallax: NDArray) -> float:
    """The step to which parallaxes were rounded; zero unless it is 0.01 to 1e-5 mas."""
    finite = parallax[np.isfinite(parallax)]
    for digits in range(2, 6):
        if np.allclose(finite, finite.round(digits), rtol=1e-6, atol=0):
            return 10.0**-digits
    return 0.0


def nominal_absolute_mag(mag: ArrayLike, parallax: ArrayLike) -> NDArray[np.float64]:
    """m + 5 log10(ϖ / mas) − 10, taking the parallax at face value; NaN if ϖ < 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(mag) + 5 * np.log10(np.asarray(parallax, dtype=float)) - 10


def nominal_parallax(mag: ArrayLike, absolute_mag: ArrayLike) -> NDArray[np.float64]:
    """The parallax, in mas, at which `absolute_mag` appears as `mag`."""
    return 10 ** (0.2 * (np.asarray(absolute_mag) - np.asarray(mag)) + 2)
