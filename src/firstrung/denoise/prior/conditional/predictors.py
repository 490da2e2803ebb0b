"""What the prior knows of a star besides its parallax, as inputs of a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.denoise.prior.motion import kinematic_parallax
from firstrung.denoise.screening import column, known
from firstrung.errors import InputError
from firstrung.numerics.sphere import unit_vectors
from firstrung.numerics.stored_arrays import Array
from firstrung.xd.mixture import Floats
from firstrung.xd.scaling import middle_and_spread

# Proper motions are linear below this, in mas/yr, and logarithmic above.
_MOTION_SCALE = 4.0
_AXES = {
    "position": ("longitude", "latitude"),
    "motion": ("motion_along", "motion_across", "kinematic"),
}
# How far beyond the stars that it was fitted to a prior reaches, in their spreads.
_REACH = 0.5


@dataclass(frozen=True, eq=False)
class Predictors:
    """Which quantities are used, and their frame and range in the fitted stars.

    Attributes:
        used: of the colour columns, "mag", "position" and "motion".
        frame: (3, 3), the axes of longitude and latitude, in ICRS. The stars lie about
            its equator and origin, be they a cone, the disc or the whole sky.
        ranges: (4, D): the middle, spread, least and greatest value on each axis.
    """

    used: tuple[str, ...]
    frame: Array
    ranges: Array

    def __post_init__(self) -> None:
        if self.frame.shape != (3, 3) or self.ranges.shape != (4, len(self.axes)):
            raise InputError("the predictors' frame or ranges have the wrong shape")
        if not (self.ranges[1] > 0).all():
            raise InputError("the predictors' spreads must be positive")

    @classmethod
    def of(cls, stars: pd.DataFrame, wanted: Sequence[str]) -> Self:
        """Those of the `wanted` quantities that any of the stars has."""
        used = tuple(name for name in wanted if known(stars, name).any())
        frame = np.eye(3)
        if "position" in used:
            placed = stars[known(stars, "position")]
            frame = _frame(unit_vectors(placed["ra"], placed["dec"]))
        blank = cls(used, frame, np.ones((4, len(_axes(used)))))
        values = blank.values(stars)
        ends = [f.reduce(values, axis=1, initial=np.nan) for f in (np.fmin, np.fmax)]
        ranges = np.nan_to_num([*middle_and_spread(values.T), *ends])
        return replace(blank, ranges=ranges)

    @property
    def axes(self) -> tuple[str, ...]:
        return _axes(self.used)

    @property
    def owners(self) -> NDArray[np.intp]:
        """For each axis, the index of its quantity in `used`."""
        counts = [len(_axes([name])) for name in self.used]
        return np.repeat(np.arange(len(counts)), counts)

    def values(self, stars: pd.DataFrame) -> Floats:
        """(D, N), in mag, degrees and compressed mas/yr; NaN where unknown."""

        def given(quantity: str, *names: str) -> list[Floats]:
            valid = known(stars, quantity)
            return [np.where(valid, column(stars, n), np.nan) for n in names]

        rows = {n: given(n, n)[0] for n in self.used if n not in _AXES}
        position = None
        if "position" in self.used:
            ra, dec = given("position", "ra", "dec")
            x, y, z = self.frame @ unit_vectors(ra, dec).T
            angles = np.degrees([np.arctan2(y, x), np.arcsin(z.clip(-1, 1))])
            rows |= dict(zip(_AXES["position"], angles, strict=True))
            position = ra, dec
        if "motion" in self.used:
            pmra, pmdec = given("motion", "pmra", "pmdec")
            motion = self._turned(pmra, pmdec, position)
            kinematic = kinematic_parallax(pmra, pmdec, position)
            compressed = _MOTION_SCALE * np.arcsinh(motion / _MOTION_SCALE)
            both = [*compressed, np.log(kinematic + 0.05)]
            rows |= dict(zip(_AXES["motion"], both, strict=True))
        return np.array([rows[axis] for axis in self.axes]).reshape(-1, len(stars))

    def within_range(self, values: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """`values` without the quantities that are out of range, and who had any."""
        _, spread, least, greatest = self.ranges[:, :, None]
        reach = _REACH * spread
        beyond = (values < least - reach) | (values > greatest + reach)
        related = self.owners[:, None] == self.owners
        return np.where(related @ beyond, np.nan, values), beyond.any(axis=0)

    def inputs(self, values: Floats) -> NDArray[np.float32]:
        """A row of ones, the scaled values, and for each quantity whether it lacks."""
        scaled = (values - self.ranges[0, :, None]) / self.ranges[1, :, None]
        scaled = 3 * np.arcsinh(scaled.astype(np.float32) / 3)
        lacking = np.isnan(scaled)
        scaled[lacking] = 0
        first_axes = np.flatnonzero(np.diff(self.owners, prepend=-1))
        rows = [np.ones(values.shape[1]), scaled, lacking[first_axes]]
        return np.vstack(rows, dtype=np.float32)

    def kinematics(self, stars: pd.DataFrame, values: Floats) -> tuple[Floats, Floats]:
        """The proper motion and any position in `values`, (N, D), with its variances.

        Without errors of the proper motion, the parallax's stands in: they are alike.
        """
        names = [*_AXES["motion"][:2], *_AXES["position"]]
        points = values[[self.axes.index(n) for n in names if n in self.axes]].T
        error = np.hypot(*(column(stars, f"{n}_error") for n in ("pmra", "pmdec")))
        error = np.where(
            error < 1e3, error / np.sqrt(2), column(stars, "parallax_error")
        )
        variances = np.zeros(points.shape)
        variances[:, :2] = (
            error[:, None] / np.cosh(points[:, :2] / _MOTION_SCALE)
        ) ** 2
        return points, variances

    def _turned(
        self, pmra: Floats, pmdec: Floats, position: tuple[Floats, Floats] | None
    ) -> Floats:
        """The proper motion along the frame's longitude and latitude."""
        if position is None:
            return np.array([pmra, pmdec])
        (ra, dec), (x, y, z) = np.radians(position), self.frame[2]
        cos_ra, sin_ra = np.cos(ra), np.sin(ra)
        east = y * cos_ra - x * sin_ra
        north = z * np.cos(dec) - (x * cos_ra + y * sin_ra) * np.sin(dec)
        turned = np.array([north * pmra - east * pmdec, east * pmra + north * pmdec])
        return turned / np.maximum(np.hypot(east, north), 1e-12)


def _axes(used: Sequence[str]) -> tuple[str, ...]:
    return tuple(axis for name in used for axis in _AXES.get(name, (name,)))


def _frame(directions: Floats) -> Floats:
    """Its pole is the direction that the stars avoid most; its origin, their mean."""
    pole, other, most = np.linalg.eigh(directions.T @ directions)[1].T
    mean = directions.sum(axis=0)
    angle = np.arctan2(mean @ other, mean @ most)
    origin = np.cos(angle) * most + np.sin(angle) * other
    return np.array([origin, np.cross(pole, origin), pole])
