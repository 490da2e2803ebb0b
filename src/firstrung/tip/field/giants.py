"""From a user's table to the stars that the field likelihood can take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from firstrung.errors import InputError
from firstrung.sample.nominal import nominal_absolute_mag
from firstrung.sample.selection import Selection
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import standardise

COLUMNS = ("mag", "mag_error", "parallax", "parallax_error", "sin_b")

# The quadrature is tested up to these errors and down to this latitude.
MAX_MAG_ERROR = 1.0
MAX_PARALLAX_ERROR = 2.0
MIN_ERROR = 1e-5
MIN_SIN_B = 0.05
# No survey comes near this typical error, in mas; errors in arcsec do.
LEAST_TYPICAL_PARALLAX_ERROR = 3e-4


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
    """Read and check a path, frame or astropy table of giants.

    The ranges state the selection within which the table is complete. They default to
    the one stored with the table, and may not be wider than it.
    """
    if (columns or {}).get("parallax", "").lower() == "parallax_mean":
        raise InputError(
            "parallax_mean is a de-noised parallax, which already holds a luminosity "
            "prior; the tip must be fitted to measured parallaxes"
        )
    name = str(table) if isinstance(table, str) or hasattr(table, "stem") else "table"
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
    for reason, faulty in _faults(stars, selection).items():
        if count := int((kept & faulty).sum()):
            excluded.append((reason, count))
            kept &= ~faulty
    if not kept.any():
        reasons = "; ".join(f"{count:,}: {reason}" for reason, count in excluded)
        raise InputError(f"{name}: no row can be used ({reasons})")
    stars = stars[kept].reset_index(drop=True)
    if (typical := stars["parallax_error"].median()) < LEAST_TYPICAL_PARALLAX_ERROR:
        raise InputError(
            f"{name}: parallax_error is about {typical:.1g}; is it in mas?"
        )
    stars.attrs["selection"] = selection.model_dump()
    return Giants(stars, selection, name, tuple(excluded))


def _selection(
    name: str,
    stored: Mapping[str, Any] | None,
    mag_range: tuple[float, float] | None,
    abs_range: tuple[float, float] | None,
) -> Selection:
    ranges = {"mag_range": mag_range, "abs_range": abs_range}
    stated: dict[str, Any] = {key: r for key, r in ranges.items() if r is not None}
    if not stored and mag_range is None:
        raise InputError(
            f"{name}: does not say how it was selected; give the range of magnitude in "
            "which it is complete (--mag-range LO HI)"
        )
    selection = Selection(**{**(stored or {}), **stated})
    for key, (low, high) in (stored or {}).items():
        if (
            not low
            <= min(getattr(selection, key))
            < max(getattr(selection, key))
            <= high
        ):
            raise InputError(
                f"{name}: was selected with {key} {low:g} to {high:g}, and cannot be "
                "fitted over a wider one"
            )
    return selection


def _faults(stars: pd.DataFrame, selection: Selection) -> dict[str, np.ndarray]:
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
    if "source_id" in stars:
        # Among the good rows only, so that a bad twin does not displace a star.
        good = ~np.any(list(faults.values()), axis=0) & stars["source_id"].notna()
        repeats = stars[["source_id", "parallax"]].assign(good=good).duplicated()
        faults["it repeats an earlier star"] = (repeats & good).to_numpy()
    return faults
