"""From a user's table to the stars that the field likelihood can take."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from firstrung.errors import InputError
from firstrung.files import name_of
from firstrung.sample.nominal import nominal_absolute_mag
from firstrung.sample.selection import Selection
from firstrung.tables.names import TIP_BANDS, key
from firstrung.tables.read import standardise
from firstrung.tip.repeats import REPEATED, repeated_rows
from firstrung.tip.result import FieldFit

COLUMNS = ("mag", "mag_error", "parallax", "parallax_error", "sin_b")

# The quadrature is tested up to these errors and down to this latitude.
MAX_MAG_ERROR = 1.0
MAX_PARALLAX_ERROR = 2.0
MIN_ERROR = 1e-5
MIN_SIN_B = 0.05
# The `key` of each column that `firstrung denoise` adds.
_DENOISED = re.compile(r"(parallax|distance)(mean|std|q\d+)")


@dataclass(frozen=True)
class Giants:
    """Checked stars, their selection, and how many rows were left out for what."""

    stars: pd.DataFrame
    selection: Selection
    name: str = "table"
    excluded: tuple[tuple[str, int], ...] = ()

    def __len__(self) -> int:
        return len(self.stars)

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
    def notes(self) -> list[str]:
        return [f"left out {n:,} of the rows: {why}" for why, n in self.excluded]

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
) -> Giants:
    """Read and check a path, frame, astropy table or dict of giants.

    The ranges state the selection within which the table is complete. They default to
    the one stored with the table, and may not be wider than it.
    """
    for column in (columns or {}).values():
        if _DENOISED.fullmatch(key(column)):
            raise InputError(
                f"{column} is de-noised, and so already holds a luminosity prior; the "
                "tip must be fitted to measured parallaxes and their errors"
            )
    name = name_of(table)
    optional = ("source_id", *optional)
    stars = standardise(table, COLUMNS, optional, columns=columns, bands=TIP_BANDS)
    if stars.empty:
        raise InputError(f"{name}: has no rows")
    selection = _selection(name, stars.attrs.get("selection"), mag_range, abs_range)
    if (steep := stars["sin_b"] > 1.0005).any():
        row = int(steep.argmax())
        raise InputError(
            f"{name}: row {row + 1}: sin_b is {stars['sin_b'][row]:g}, which is no sine"
        )

    kept, excluded = np.ones(len(stars), dtype=bool), []
    for reason, faulty in _faults(name, stars, selection).items():
        if count := int((kept & faulty).sum()):
            excluded.append((reason, count))
            kept &= ~faulty
    if not kept.any():
        reasons = "; ".join(f"{count:,}: {reason}" for reason, count in excluded)
        raise InputError(f"{name}: no row can be used ({reasons})")
    stars = stars[kept].reset_index(drop=True)
    stars.attrs["selection"] = selection.model_dump()
    return Giants(stars, selection, name, tuple(excluded))


def as_giants(
    table: Any, fit: FieldFit | None = None, optional: tuple[str, ...] = ()
) -> Giants:
    """Checked stars as they are; any other table is loaded, with `fit`'s selection."""
    if isinstance(table, Giants):
        return table
    ranges = fit.selection.model_dump() if fit else {}
    return load_giants(table, **ranges, optional=optional)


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
    source: str, stars: pd.DataFrame, selection: Selection
) -> dict[str, np.ndarray]:
    """Each reason to leave a row out, and the rows to which it applies."""
    column = {name: stars[name].to_numpy() for name in COLUMNS}
    faults = {f"{name} is missing": ~np.isfinite(column[name]) for name in COLUMNS}
    limits = {"mag_error": MAX_MAG_ERROR, "parallax_error": MAX_PARALLAX_ERROR}
    for name, limit in limits.items():
        faults[f"{name} is zero or negative"] = column[name] < MIN_ERROR
        faults[f"{name} is above {limit:g}"] = column[name] > limit
    faults[f"|sin b| is below {MIN_SIN_B:g}"] = column["sin_b"] < MIN_SIN_B
    admitted = selection.admits(column["mag"], column["parallax"])
    faults[f"outside the selection, {selection}"] = ~admitted
    # Among the good rows only, so that a bad twin does not displace a star.
    good = ~np.any(list(faults.values()), axis=0)
    repeats = faults[REPEATED] = np.zeros(len(stars), bool)
    if "source_id" in stars:
        named = good & stars["source_id"].notna().to_numpy()
        repeats[named] = stars.loc[named, ["source_id", "parallax"]].duplicated()
    rest = good & ~repeats
    repeats[rest] = repeated_rows(stars.loc[rest, list(COLUMNS)], source)
    return faults
