"""From a table of stars to the points, with their noise, that a prior describes.

The last axis is y = ϖ 10^(0.2 mag), with ϖ in mas, so that M = 5 log10 y − 10. Unlike
M, it has Gaussian noise, and exists for a negative parallax (Anderson et al., §3.1).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from firstrung.denoise.prior.motion import kinematic_parallax
from firstrung.denoise.screening import Flags, Mask, column, flags_for, known
from firstrung.errors import InputError
from firstrung.numerics.sphere import galactic_sine
from firstrung.xd.mixture import Floats
from firstrung.xd.points import MAX_DIMENSION

_Y_PER_MAG = 0.2 * math.log(10)


@dataclass(frozen=True)
class ErrorModel:
    """How quoted errors become noise.

    Attributes:
        scale, floor: the parallax error is √((scale × quoted)² + floor²), in mas.
        photometric: carry the error of `mag` into y, with the correlations that shared
            bands cause. Without it the noise is diagonal, as in the paper.
    """

    scale: float = 1.0
    floor: float = 0.0
    photometric: bool = True

    def __post_init__(self) -> None:
        if not (0.01 <= self.scale <= 100 and 0 <= self.floor <= 100):
            raise InputError(
                "the error scale must be from 0.01 to 100 and its floor from 0 to 100 "
                f"mas, not {self.scale} and {self.floor}"
            )

    def applied_to(self, quoted: Floats) -> Floats:
        return np.sqrt((self.scale * quoted) ** 2 + self.floor**2)


@dataclass(frozen=True)
class Features:
    """What a prior is a density of, besides y.

    Attributes:
        bands: what `mag` and each colour are, where known: {"colour": "J-Ks"}.
        colours: the colour columns. A column's error is in `<name>_error`.
        proper_motion: add √(kinematic parallax × 10^(0.2 mag)), which like the reduced
            proper motion tells giants from dwarfs.
        context: add `mag` and √|sin b|, which tell what the survey sees there.
        positions: use `ra` and `dec`. Without them there is no latitude, and only the
            size of a proper motion counts.
    """

    bands: Mapping[str, str] = field(default_factory=dict)
    colours: tuple[str, ...] = ("colour",)
    proper_motion: bool = False
    context: bool = False
    positions: bool = True

    def __post_init__(self) -> None:
        if not self.colours or len(self.axes) > MAX_DIMENSION:
            raise InputError(f"a prior has 2 to {MAX_DIMENSION} axes, not {self.axes}")

    @classmethod
    def of(cls, stars: pd.DataFrame, **choices: Any) -> "Features":
        """The features that suit a table from `tables.read`: all of its colours."""
        colours = tuple(stars.filter(regex=r"^colour(_\d+)?$").columns) or ("colour",)
        return cls(
            bands=dict(stars.attrs.get("bands", {})),
            colours=colours,
            positions=all(n in stars and stars[n].notna().any() for n in ("ra", "dec")),
            **choices,
        )

    @property
    def axes(self) -> tuple[str, ...]:
        axes = [*self.colours]
        if self.proper_motion:
            axes.append("motion")
        if self.context:
            axes += ["mag", "latitude"] if self.positions else ["mag"]
        return (*axes, "y")

    @property
    def required(self) -> list[str]:
        """The columns that a table must have."""
        names = ["parallax", "parallax_error", "mag", *self.colours]
        if self.proper_motion:
            names += ["pmra", "pmdec"]
        if self.positions and (self.proper_motion or self.context):
            names += ["ra", "dec"]
        return names

    @property
    def optional(self) -> list[str]:
        """Errors that count as zero where a table has no column for them."""
        return [f"{name}_error" for name in ("mag", *self.colours)]


@dataclass(frozen=True)
class Observations:
    """The usable rows of a table.

    Attributes:
        values: (N, D); NaN for a missing feature, which is integrated out.
        noise: (N, D, D), without the parallax's own.
        measured: (N, 3): parallax and its error in mas, and y per mas.
    """

    values: Floats
    noise: Floats
    measured: Floats

    @property
    def total_noise(self) -> Floats:
        noise = self.noise.copy()
        noise[:, -1, -1] += np.square(self.measured[:, 1] * self.measured[:, 2])
        return noise


def screen(stars: pd.DataFrame, features: Features) -> Flags:
    """Why each row cannot be used, or ""."""
    usable = {
        n: known(stars, n) for n in ("parallax", "parallax_error", "mag", "mag_error")
    }
    # One colour is enough; where there is none, the first one's fault is named.
    coloured = np.any([_has_colour(stars, name) for name in features.colours], axis=0)
    first = features.colours[0]
    usable[first] = coloured | known(stars, first)
    usable[f"{first}_error"] = coloured
    return flags_for(stars, usable)


def observe(
    stars: pd.DataFrame, features: Features, errors: ErrorModel
) -> Observations:
    """The points of `stars`, all of which must have passed `screen`."""
    parallax = column(stars, "parallax") - column(stars, "zero_point", 0)
    per_mas = np.exp(_Y_PER_MAG * column(stars, "mag"))
    columns = [
        np.where(_has_colour(stars, name), column(stars, name), np.nan)
        for name in features.colours
    ]
    if features.proper_motion or features.context:
        columns += _further_features(stars, features, per_mas)
    values = np.column_stack([*columns, parallax * per_mas])

    noise = np.zeros((*values.shape, values.shape[1]))
    for variance, slopes in _sources(stars, features, errors, values):
        for i, left in slopes.items():
            for j, right in slopes.items():
                noise[:, i, j] += variance * left * right
    error = errors.applied_to(column(stars, "parallax_error"))
    return Observations(values, noise, np.column_stack([parallax, error, per_mas]))


def _sources(
    stars: pd.DataFrame, features: Features, errors: ErrorModel, values: Floats
) -> list[tuple[Floats, dict[int, Any]]]:
    """Independent sources of photometric noise: a variance, and its slope on each axis.

    A source is a band, whose variance is what a colour's has beyond the other band's.
    """
    variances = [
        np.where(np.isnan(values[:, axis]), 0, column(stars, f"{name}_error", 0)) ** 2
        for axis, name in enumerate(features.colours)
    ]
    if not errors.photometric:
        return [(variance, {axis: 1}) for axis, variance in enumerate(variances)]

    own = features.bands.get("mag", "mag")
    slopes: dict[int, Any] = {len(features.axes) - 1: _Y_PER_MAG * values[:, -1]}
    sources: dict[str, Any] = {own: (column(stars, "mag_error", 0) ** 2, slopes)}
    if features.context:
        slopes[features.axes.index("mag")] = 1
    waiting = [
        (axis, _signs(stars, features, n)) for axis, n in enumerate(features.colours)
    ]
    while waiting:
        # A colour that shares a known band goes first, and makes its other band known.
        waiting.sort(key=lambda colour: colour[1].keys().isdisjoint(sources))
        axis, signs = waiting.pop(0)
        name, left = features.colours[axis], variances[axis]
        for band in [band for band in signs if band in sources]:
            sources[band][1][axis] = signs.pop(band)
            left = np.maximum(left - sources[band][0], 0)
        band, sign = signs.popitem() if len(signs) == 1 else (name, 1)
        sources[band] = (left, {axis: sign})
    return list(sources.values())


def _signs(stars: pd.DataFrame, features: Features, colour: str) -> dict[str, int]:
    """The bands of a colour, as far as they are known, each with its sign."""
    bands = features.bands.get(colour, colour).split("-")
    signs = dict(zip(bands, (1, -1), strict=False))
    if sign := stars.attrs.get("shared_band", {}).get(colour):
        signs[features.bands.get("mag", "mag")] = sign
    return signs


def _further_features(
    stars: pd.DataFrame, features: Features, per_mas: Floats
) -> list[Floats]:
    """The axes between the colours and y. Their square roots are the more Gaussian."""

    def given(name: str) -> Floats:
        return np.where(known(stars, name), column(stars, name), np.nan)

    position = (given("ra"), given("dec")) if features.positions else None
    columns = []
    if features.proper_motion:
        pmra, pmdec = given("pmra"), given("pmdec")
        columns.append(np.sqrt(kinematic_parallax(pmra, pmdec, position) * per_mas))
    if features.context:
        columns.append(column(stars, "mag"))
    if features.context and position:
        columns.append(np.sqrt(np.abs(galactic_sine(*position))))
    return columns


def _has_colour(stars: pd.DataFrame, name: str) -> Mask:
    return known(stars, name) & known(stars, f"{name}_error")
