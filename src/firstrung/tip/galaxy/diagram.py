"""A field's stars in cells of magnitude and colour."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.colour import BLUEST
from firstrung.errors import FitError
from firstrung.tip.galaxy.bands import PIVOT, USUAL
from firstrung.tip.galaxy.counts import covered_range
from firstrung.tip.galaxy.cuts import other_band_error
from firstrung.tip.galaxy.model import NOISE_REACH, Cells
from firstrung.tip.galaxy.priors import Expected, expected_loss, expected_measured_loss
from firstrung.tip.galaxy.response import Response, quoted_response
from firstrung.tip.galaxy.stars import LEAST_STARS, Photometry

# The cells' edges in V−I: close where the giants are.
COLUMNS = np.array(
    [-0.6, -0.3, 0, 0.3, 0.55, 0.75, 0.9, 1.02, 1.14, 1.26, 1.38, 1.5, 1.62, 1.76, 1.92,
     2.1, 2.35, 2.65, 3, 3.4, 3.9, 4.5]
)  # fmt: skip
# The diagram ends at this quantile in each band, short of any sharp cut in the table.
_END = 0.99
# Or where the counts have faded to this share of their peak: the rest is all loss.
_FADED = 0.1
# Unless they are quoted, the colours' errors are this many times the magnitudes'.
_COLOUR_ERROR = 1.5


@dataclass(frozen=True)
class Grid:
    """The `stars` in each of the `cells`, whose rows lie between the `edges`."""

    cells: Cells
    stars: NDArray[np.float64]
    edges: NDArray[np.float64]

    def by_row(self, values: NDArray) -> NDArray:
        rows = np.repeat(np.arange(len(self.edges) - 1), np.diff(self.cells.starts))
        return np.bincount(rows, values, len(self.edges) - 1)


@dataclass(frozen=True)
class Diagram:
    """The stars that the model describes.

    Attributes:
        mag: In ascending order.
        colour: As in the table; None for a table of one band.
        pivot: The colour that is taken for a V−I of `PIVOT`.
        colour_limits: Within which the table holds its stars.
        other_end: Where the diagram ends in the colour's other band.
        other_sign: That band's magnitude is mag + other_sign × colour.
        losses: The priors on the loss of stars in both bands.
    """

    mag: NDArray[np.float64]
    colour: NDArray[np.float64] | None
    pivot: float
    response: Response
    colour_response: Response
    colour_limits: tuple[float, float]
    other_end: float
    other_sign: int
    losses: dict[str, Expected]

    @classmethod
    def of(cls, photometry: Photometry) -> Self:
        stars = photometry.stars[photometry.used].sort_values("mag", kind="stable")
        coloured = "colour" in stars and stars["colour"].notna().mean() > 0.5
        # A colour that is the same for all is no measurement.
        coloured = coloured and stars["colour"].nunique() >= LEAST_STARS / 2
        stars = stars.dropna(subset="colour") if coloured else stars
        mag, response = stars["mag"].to_numpy(), photometry.response
        if np.ptp(mag) < 1:
            raise FitError(f"shows no tip: its stars span only {np.ptp(mag):.2f} mag")
        colour = stars["colour"].to_numpy() if coloured else np.zeros(len(mag))
        filters = photometry.filters or USUAL
        mag_is_bluer = filters.mag_is_bluer or photometry.bands.get("mag") == "F090W"
        sign = -1 if mag_is_bluer else 1

        colour_response = replace(response, scatter=_COLOUR_ERROR * response.scatter)
        errors = (
            stars["colour_error"].to_numpy() if "colour_error" in stars else 0 * mag
        )
        if (quoted := errors > 0).mean() > 0.5:
            colour_response = quoted_response(mag[quoted], errors[quoted])

        scatter, other_error = response.at(mag)[2], other_band_error(stars)
        other_error = np.where(other_error > 0, other_error, scatter)
        other = mag + sign * colour
        other_end = np.quantile(other[np.abs(colour - np.median(colour)) < 5], _END)
        losses: dict[str, Expected] = {}
        for band, mags, end, error in (
            ("red", mag, np.quantile(mag, _END), scatter),
            ("blue", other, other_end, other_error),
        ):
            last = np.argsort(np.abs(mags - end))[: max(5, len(mag) // 50)]
            losses |= expected_loss(band, float(end), float(np.median(error[last])))
        for band, loss in zip(("red", "blue"), photometry.losses, strict=False):
            losses |= expected_measured_loss(band, *loss)

        pivot = filters.pivot
        if not photometry.filters:  # A first guess, which the giants then correct.
            pivot *= max(1.0, float(np.median(colour)))
        return cls(
            mag=mag,
            colour=colour if coloured else None,
            pivot=pivot,
            response=response,
            colour_response=colour_response,
            colour_limits=photometry.settings.colour_range or _own_limits(colour),
            other_end=float(other_end),
            other_sign=sign,
            losses=losses,
        )

    @cached_property
    def end(self) -> float:
        return min(
            float(np.quantile(self.mag, _END)), covered_range(self.mag, _FADED)[1]
        )

    def stars_between(self, low: float, high: float) -> int:
        return int(np.diff(np.searchsorted(self.mag, [low, high]))[0])

    def grid(self, edges: NDArray, middle: float) -> Grid:
        """Rows between `edges`. The backgrounds' levels hold at `middle`."""
        scale = PIVOT / self.pivot
        if self.colour is None:
            columns = PIVOT + np.array([-0.5, 0.5])
            scaled = np.full(len(self.mag), PIVOT)
        else:
            columns = np.unique(np.clip(COLUMNS, *scale * np.array(self.colour_limits)))
            scaled = scale * self.colour
        if len(columns) < 2:
            raise FitError("has no stars of a giant's colour")
        stars = np.histogram2d(self.mag, scaled, [edges, columns])[0]

        _, bias, _ = self.response.at(edges)
        true_edges = np.maximum.accumulate(edges - self.response.at(edges - bias)[1])
        mag, height = (true_edges[1:] + true_edges[:-1]) / 2, np.diff(true_edges)
        colour, width = (columns[1:] + columns[:-1]) / 2, np.diff(columns)
        other = mag[:, None] + self.other_sign * colour / scale
        inside = (other < self.other_end) | (self.colour is None)
        row, column = np.nonzero(inside)
        colour_error = np.minimum(scale * self.colour_response.at(mag)[2], 0.6)
        excess = colour[column] - BLUEST + NOISE_REACH * colour_error[row]
        cells = Cells(
            starts=np.append(0, np.cumsum(inside.sum(axis=1))),
            mag=mag,
            variance=self.response.at(mag)[2] ** 2 + height**2 / 12,
            colour_error=colour_error,
            colour=colour[column],
            width=width[column],
            area=height[row] * width[column],
            ln_excess=np.log(np.where(excess > 0, excess, np.nan)),
            blue=other[inside],
            middle=float(middle),
            coloured=self.colour is not None,
        )
        return Grid(cells, stars[inside], edges)


def _own_limits(colour: NDArray) -> tuple[float, float]:
    """Where the table was cut in colour, if it was: its stars then crowd up to an end.

    An end that only thins out is no cut, and the empty cells beyond it tell something.
    """
    ordered = np.sort(colour)
    few = max(5, len(colour) // 100)
    blue = ordered[0] if ordered[few] - ordered[0] < 0.1 else -np.inf
    red = ordered[-1] if ordered[-1] - ordered[-1 - few] < 0.1 else np.inf
    return float(blue), float(red)
