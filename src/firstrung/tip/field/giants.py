"""From a user's table to the stars that the field likelihood can take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from firstrung.branch.milky_way import directions
from firstrung.errors import InputError
from firstrung.files import name_of
from firstrung.numerics.sphere import galactic
from firstrung.sample.nominal import nominal_absolute_mag
from firstrung.sample.selection import Selection
from firstrung.tables.names import TIP_BANDS, is_denoised
from firstrung.tables.read import standardise
from firstrung.tip.field.parallax_cuts import cuts_within_window
from firstrung.tip.field.result import FieldFit
from firstrung.tip.populations.colours import with_limits
from firstrung.tip.populations.limits import Limits
from firstrung.tip.repeats import REPEATED, repeated_rows

COLUMNS = ("mag", "mag_error", "parallax", "parallax_error", "sin_b")

# The quadrature is tested up to these errors and down to this latitude.
MAX_MAG_ERROR = 1.0
MAX_PARALLAX_ERROR = 2.0
MIN_ERROR = 1e-5
MIN_SIN_B = {"paper": 0.05, "populations": 0.25}
# What the populations use, where a table has it.
_FOR_POPULATIONS = (
    *("colour", "colour_error", "bp_rp", "extinction"),
    *("ra", "dec", "longitude", "latitude", "ruwe", "release"),
)


@dataclass(frozen=True)
class Giants:
    """Checked stars, their selection, and how many rows were left out for what.

    Stars for the populations' model have `limits`, a colour, a longitude and `north`.
    """

    stars: pd.DataFrame
    selection: Selection
    name: str = "table"
    excluded: tuple[tuple[str, int], ...] = ()
    limits: Limits | None = None

    def __len__(self) -> int:
        return len(self.stars)

    @property
    def model(self) -> str:
        return "populations" if self.limits else "paper"

    @property
    def simulated(self) -> bool:
        return bool(self.stars.attrs.get("simulated"))

    @property
    def truth(self) -> dict[str, float] | None:
        return self.stars.attrs.get("truth")

    @property
    def absolute_mag(self) -> np.ndarray:
        return nominal_absolute_mag(self.stars["mag"], self.stars["parallax"])

    @property
    def directions(self) -> np.ndarray:
        columns = (self.stars[name] for name in ("sin_b", "longitude", "north"))
        return np.ascontiguousarray(directions(*map(np.asarray, columns)))

    @property
    def notes(self) -> list[str]:
        notes = [f"left out {n:,} of the rows: {why}" for why, n in self.excluded]
        if self.limits and (cuts := self.limits.parallax):
            notes.append(f"the table was cut at {cuts}, and the fit allows for that")
        return notes

    def within(self, selection: Selection) -> Self:
        """The stars inside a narrower selection."""
        inside = selection.admits(self.stars["mag"], self.stars["parallax"])
        return replace(self, stars=self.stars[inside], selection=selection)


def load_giants(
    table: Any,
    mag_range: tuple[float, float] | None = None,
    abs_range: tuple[float, float] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    optional: tuple[str, ...] = (),
    model: str = "paper",
    colour_range: tuple[float, float] | None = None,
    max_g_mag: float | None = None,
) -> Giants:
    """Read and check a path, frame, astropy table or dict of giants.

    The ranges state the selection within which the table is complete. They default to
    the one stored with the table, and may not be wider than it. The last three
    options are those of `fit_field`.
    """
    if model not in MIN_SIN_B:
        raise InputError(f"no model is named {model!r}; choose paper or populations")
    for column in (columns or {}).values():
        if is_denoised(column):
            raise InputError(
                f"{column} is de-noised, and so already holds a luminosity prior; the "
                "tip must be fitted to measured parallaxes and their errors"
            )
    name = name_of(table)
    extra = _FOR_POPULATIONS if model == "populations" else ()
    optional = tuple(dict.fromkeys(["source_id", *optional, *extra]))
    stars = standardise(table, COLUMNS, optional, columns=columns, bands=TIP_BANDS)
    if stars.empty:
        raise InputError(f"{name}: has no rows")
    selection = _selection(name, stars.attrs.get("selection"), mag_range, abs_range)
    if (steep := stars["sin_b"] > 1.0005).any():
        row = int(steep.argmax())
        raise InputError(
            f"{name}: row {row + 1}: sin_b is {stars['sin_b'][row]:g}, which is no sine"
        )

    limits = None
    if model == "populations":
        stars, limits = with_limits(name, stars, colour_range, max_g_mag)
        stars = _with_positions(name, stars)

    kept, excluded = np.ones(len(stars), dtype=bool), []
    for reason, faulty in _faults(name, stars, selection, limits).items():
        if count := int((kept & faulty).sum()):
            excluded.append((reason, count))
            kept &= ~faulty
    if not kept.any():
        reasons = "; ".join(f"{count:,}: {reason}" for reason, count in excluded)
        raise InputError(f"{name}: no row can be used ({reasons})")
    stars = stars[kept].reset_index(drop=True)
    stars.attrs["selection"] = selection.model_dump()
    cuts = cuts_within_window(name, stars)
    if limits:
        limits = replace(limits, parallax=cuts)
    elif cuts:
        raise InputError(
            f"{name}: was cut at {cuts}, which biases the tip in the paper's model; "
            "leave the cut out, or use --model populations, which allows for it"
        )
    return Giants(stars, selection, name, tuple(excluded), limits)


def as_giants(table: Any, fit: FieldFit | None = None) -> Giants:
    """Checked stars as they are; any other table is loaded, with `fit`'s selection."""
    if isinstance(table, Giants):
        return table
    options = fit.selection.model_dump() if fit else {}
    if fit and fit.limits:
        options |= {"model": fit.model, "colour_range": fit.limits.colour_range}
        giants = load_giants(table, **options)
        stars = giants.stars[fit.limits.keeps(giants.stars)]
        return replace(giants, stars=stars, limits=fit.limits)
    return load_giants(table, **options)


def _with_positions(name: str, stars: pd.DataFrame) -> pd.DataFrame:
    """Adds longitude, and north: the sign of b, or 0 where the table does not tell."""
    if "ra" in stars and "dec" in stars:
        longitude, latitude = galactic(stars["ra"], stars["dec"])
    elif "longitude" in stars:
        longitude, latitude = stars["longitude"] % 360, stars.get("latitude", 0.0)
    else:
        raise InputError(f"{name}: the populations need ra and dec, or l and b")
    return stars.assign(longitude=longitude, north=np.sign(np.nan_to_num(latitude)))


def _selection(
    name: str,
    stored: Mapping[str, Any] | None,
    mag_range: tuple[float, float] | None,
    abs_range: tuple[float, float] | None,
) -> Selection:
    ranges = {"mag_range": mag_range, "abs_range": abs_range}
    stated: dict[str, Any] = {n: r for n, r in ranges.items() if r is not None}
    if not stored and mag_range is None:
        raise InputError(
            f"{name}: does not say how it was selected; give the range of magnitude in "
            "which it is complete (--mag-range LO HI)"
        )
    selection = Selection(**{**(stored or {}), **stated})
    for which, (low, high) in (stored or {}).items():
        bright, faint = getattr(selection, which)
        if bright < low or faint > high:
            raise InputError(
                f"{name}: was selected with {which} {low:g} to {high:g}, and cannot be "
                "fitted over a wider one"
            )
    return selection


def _faults(
    source: str, stars: pd.DataFrame, selection: Selection, limits: Limits | None
) -> dict[str, np.ndarray]:
    """Each reason to leave a row out, and the rows to which it applies."""
    column = {name: stars[name].to_numpy() for name in COLUMNS}
    faults = {f"{name} is missing": ~np.isfinite(column[name]) for name in COLUMNS}
    largest = {"mag_error": MAX_MAG_ERROR, "parallax_error": MAX_PARALLAX_ERROR}
    for name, limit in largest.items():
        faults[f"{name} is zero or negative"] = column[name] < MIN_ERROR
        faults[f"{name} is above {limit:g}"] = column[name] > limit
    lowest = MIN_SIN_B["populations" if limits else "paper"]
    faults[f"|sin b| is below {lowest:g}"] = column["sin_b"] < lowest
    admitted = selection.admits(column["mag"], column["parallax"])
    faults[f"outside the selection, {selection}"] = ~admitted
    if limits:
        for name in ("colour", "longitude"):
            faults[f"{name} is missing"] = ~np.isfinite(stars[name].to_numpy())
        faults[f"outside {limits}"] = ~limits.keeps(stars)
    # Among the good rows only, so that a bad twin does not displace a star.
    good = ~np.any(list(faults.values()), axis=0)
    repeats = faults[REPEATED] = np.zeros(len(stars), bool)
    if "source_id" in stars:
        named = good & stars["source_id"].notna().to_numpy()
        repeats[named] = stars.loc[named, ["source_id", "parallax"]].duplicated()
    rest = good & ~repeats
    repeats[rest] = repeated_rows(stars.loc[rest, list(COLUMNS)], source)
    return faults
