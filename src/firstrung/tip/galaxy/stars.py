"""A galaxy's photometry, checked and made ready for the fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.files import name_of
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import standardise
from firstrung.tip.galaxy.response import Response, measured_response, quoted_response
from firstrung.tip.galaxy.settings import FieldSettings
from firstrung.tip.repeats import REPEATED, repeated_rows

LEAST_STARS = 30
_ARTIFICIAL_COLUMNS = ("mag_in", "mag_out")
# No photometry has a gap this wide, in mag, before its brightest or its faintest stars.
_BRIGHT_GAP, _FAINT_GAP = 5.0, 1.0
# Nor does its faintest value occur this many times as often as the next.
_PILE = 10
# Nor does it typically miss an artificial star by this much.
_MOST_BIAS = 1.0


@dataclass(frozen=True)
class Photometry:
    """`stars` are all the rows, corrected for dust; `mag` are those that pass the cuts.

    The response is `measured` if it is from artificial stars. `notes` count the rows
    that could not be used. An `inferred_loss` is that of `with_logistic_loss`.
    """

    source: str
    stars: pd.DataFrame
    mag: NDArray[np.float64]
    response: Response
    measured: bool
    notes: list[str]
    settings: FieldSettings
    inferred_loss: tuple[float, float] | None = None


def prepare_photometry(
    table: Any, artificial_stars: Any = None, **field: Any
) -> Photometry:
    """Read and cut a table. `field` are any of `FieldSettings`."""
    settings, source = FieldSettings(**field), name_of(table)
    columns, colour_range = dict(settings.columns), settings.colour_range
    artificial = {n: columns.pop(n) for n in _ARTIFICIAL_COLUMNS if n in columns}
    required = ["mag"]
    required += ["mag_error"] if artificial_stars is None else []
    required += ["colour"] if colour_range else []
    optional = [] if colour_range else ["colour"]
    stars = standardise(table, required, optional, columns=columns, bands=TIP_BANDS)
    stars["mag"] = _without_marks(stars["mag"].to_numpy()) - settings.extinction
    if "colour" in stars:
        stars["colour"] -= settings.reddening

    used, notes = np.ones(len(stars), bool), []
    for name in ["mag", "colour"] if colour_range else ["mag"]:
        valid = np.isfinite(stars[name].to_numpy())
        if lost := int((used & ~valid).sum()):
            notes.append(f"left out {lost:,} of {len(used):,} rows with no {name}")
        used &= valid
    repeats = repeated_rows(stars[used], source)
    used[used] = ~repeats
    if repeats.any():
        notes.append(f"left out {repeats.sum():,} of the rows: {REPEATED}")
    if colour_range:
        used &= stars["colour"].between(*colour_range).to_numpy()
    if used.sum() < LEAST_STARS:
        cut = " within the colour range" if colour_range else ""
        few = f"has {used.sum()} usable stars{cut}, and a fit needs {LEAST_STARS}"
        raise InputError("; ".join([f"{source}: {few}", *notes]))

    mag = stars["mag"].to_numpy()[used]
    if artificial_stars is not None:
        response = _measure(artificial_stars, artificial, settings.extinction)
        return Photometry(source, stars, mag, response, True, notes, settings)

    # Errors only shape a curve, so a star without one still counts. Leaving it out
    # would make a false edge where rounded errors reach zero.
    errors = stars["mag_error"].to_numpy()[used]
    quoted = np.isfinite(errors) & (errors > 0)
    lacking = f"mag_error is missing, zero or negative for {(~quoted).sum():,} stars"
    if quoted.mean() < 0.5:
        raise InputError(f"{source}: {lacking} of {len(mag):,}")
    if not quoted.all():
        notes.append(f"{lacking}, which take the usual error at their magnitude")
    response = quoted_response(mag[quoted], errors[quoted])
    return Photometry(source, stars, mag, response, False, notes, settings)


def _measure(table: Any, columns: Mapping[str, str], extinction: float) -> Response:
    source = name_of(table, "artificial stars")
    trials = standardise(table, _ARTIFICIAL_COLUMNS, columns=columns, source=source)
    mag_in, mag_out = (
        _without_marks(trials[name].to_numpy()) - extinction
        for name in _ARTIFICIAL_COLUMNS
    )
    if abs(bias := pd.Series(mag_out - mag_in).median()) > _MOST_BIAS:
        raise InputError(
            f"{source}: mag_out is typically {bias:+.1f} mag from mag_in; it must be "
            "the measured magnitude in the same band, and not a difference"
        )
    put_in = np.isfinite(mag_in)
    try:
        return measured_response(mag_in[put_in], mag_out[put_in])
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _without_marks(mag: NDArray) -> NDArray[np.float64]:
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
