"""A galaxy's table under the standard names, with its bands and without its marks."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.tables.dolphot import is_headerless
from firstrung.tables.names import GALAXY_BANDS
from firstrung.tables.read import standardise
from firstrung.tip.galaxy.bands import (
    COLOUR_OF_BAND,
    FILTERS,
    band_from_transformation,
    system_of,
)
from firstrung.tip.galaxy.cuts import needed_columns
from firstrung.tip.galaxy.settings import FieldSettings

ARTIFICIAL_COLUMNS = ("mag_in", "mag_out", "colour_in")
# No photometry has a gap this wide, in mag, before its brightest or its faintest stars.
_BRIGHT_GAP, _FAINT_GAP = 5.0, 1.0
# Nor does its faintest value occur this many times as often as the next.
_PILE = 10


def read_field(
    table: Any, source: str, settings: FieldSettings, *, errors: bool
) -> pd.DataFrame:
    """The columns that the fit and the cuts use; `errors` makes mag_error required."""
    required, optional = needed_columns(settings)
    required = list(dict.fromkeys(["mag", *["mag_error"] * errors, *required]))
    optional += ["mag_error", "colour", "colour_error", "transformed_blue"]
    columns = {n: c for n, c in settings.columns.items() if n not in ARTIFICIAL_COLUMNS}
    # Of several blue bands, the one that is named is taken.
    named = COLOUR_OF_BAND.get(settings.blue_band or "")
    bands = sorted(GALAXY_BANDS, key=lambda pair: pair.colour != named)
    try:
        return standardise(
            table,
            required,
            [n for n in optional if n not in required],
            columns=columns,
            bands=bands,
            source=source,
        )
    except InputError:
        if is_headerless(table):
            raise InputError(
                f"{source}: has no header; if it is DOLPHOT's, keep "
                f"{source}.columns beside it"
            ) from None
        raise


def bands_of(
    stars: pd.DataFrame, settings: FieldSettings, source: str
) -> dict[str, str]:
    """The bands of `mag` and `colour`, as far as the table or the user tells them."""
    bands = dict(stars.attrs.get("bands") or {})
    if "colour" not in stars:
        return bands
    if "colour" not in bands and "transformed_blue" in stars:
        near = stars[stars["colour"].between(0.9, 1.1)]
        offset = (near["transformed_blue"] - near["mag"] - near["colour"]).median()
        if bands.get("mag") == "F814W" and (blue := band_from_transformation(offset)):
            bands["colour"] = COLOUR_OF_BAND[blue]
    if settings.blue_band:
        named = COLOUR_OF_BAND[settings.blue_band]
        red = bands.setdefault("mag", FILTERS[named].mag)
        same_colour = bands.setdefault("colour", named) == named
        if not same_colour or system_of(red) != system_of(FILTERS[named].mag):
            own = red if same_colour else bands["colour"]
            raise InputError(
                f"{source}: is in {own}, and not in {named} as blue_band says"
            )
    return bands


def without_marks(mag: NDArray) -> NDArray[np.float64]:
    """NaN for what lies far from the measured magnitudes, such as −9, 0 or 50.

    Programs mark a lost star in many ways. A mark takes few distinct values, however
    many rows bear it, so the middle one of those is a measurement. A mark just past
    the limit leaves no gap, but is a pile of rows at the faintest value.
    """
    values, rows = np.unique(mag[np.isfinite(mag)], return_counts=True)
    middle, gaps = (len(values) - 1) // 2, np.diff(values)
    bright = values[:middle][gaps[:middle] > _BRIGHT_GAP].max(initial=-np.inf)
    faint = values[middle + 1 :][gaps[middle:] > _FAINT_GAP].min(initial=np.inf)
    inside = np.flatnonzero(values < faint)[-2:]
    if len(inside) == 2 and rows[inside[1]] > _PILE * (rows[inside[0]] + 1):
        faint = values[inside[1]]
    return np.where((bright < mag) & (mag < faint), mag, np.nan)
