"""A galaxy's photometry, checked and made ready for the fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import standardise
from firstrung.tip.galaxy.response import Response, measured_response, quoted_response

LEAST_STARS = 30
_ARTIFICIAL_COLUMNS = ("mag_in", "mag_out")


@dataclass(frozen=True)
class Photometry:
    """`stars` are all the rows, corrected for dust; `mag` are those that pass the cuts.

    The response is `measured` if it is from artificial stars. `notes` count the rows
    that could not be used, and `settings` record the cuts and corrections.
    """

    source: str
    stars: pd.DataFrame
    mag: NDArray[np.float64]
    response: Response
    measured: bool
    notes: list[str]
    settings: dict[str, Any]


def prepare_photometry(
    table: Any,
    artificial_stars: Any = None,
    *,
    colour_range: tuple[float, float] | None = None,
    extinction: float = 0.0,
    reddening: float = 0.0,
    columns: Mapping[str, str] | None = None,
) -> Photometry:
    """Read and cut a table; the arguments are those of `fit.fit_galaxy`."""
    if colour_range and not colour_range[0] < colour_range[1]:
        raise InputError("the colour range must be given with its lower end first")
    for name, value in {"extinction": extinction, "reddening": reddening}.items():
        if not 0 <= value < 10:
            raise InputError(f"{name} = {value:g} is outside 0 to 10 mag")
    columns = dict(columns or {})
    artificial = {n: columns.pop(n) for n in _ARTIFICIAL_COLUMNS if n in columns}
    source = _name(table, "table")
    required = ["mag"]
    required += ["mag_error"] if artificial_stars is None else []
    required += ["colour"] if colour_range else []
    optional = [] if colour_range else ["colour"]
    stars = standardise(table, required, optional, columns=columns, bands=TIP_BANDS)
    stars["mag"] -= extinction
    if "colour" in stars:
        stars["colour"] -= reddening

    used, notes = np.ones(len(stars), bool), []
    for name in ["mag", "colour"] if colour_range else ["mag"]:
        valid = np.isfinite(stars[name].to_numpy())
        if lost := int((used & ~valid).sum()):
            notes.append(f"left out {lost:,} of {len(used):,} rows with no {name}")
        used &= valid
    if colour_range:
        used &= stars["colour"].between(*colour_range).to_numpy()
    if used.sum() < LEAST_STARS:
        cut = " within the colour range" if colour_range else ""
        raise InputError(
            "; ".join(
                [
                    f"{source}: has {used.sum()} usable stars{cut}, and a fit needs at "
                    f"least {LEAST_STARS}",
                    *notes,
                ]
            )
        )

    mag = stars["mag"].to_numpy()[used]
    settings = {
        "colour_range": colour_range,
        "extinction": extinction,
        "reddening": reddening,
    }
    if artificial_stars is not None:
        response = _measure(artificial_stars, artificial, extinction)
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
    source = _name(table, "artificial stars")
    trials = standardise(table, _ARTIFICIAL_COLUMNS, columns=columns, source=source)
    trials = trials[np.isfinite(trials["mag_in"])] - extinction
    try:
        return measured_response(*(trials[n].to_numpy() for n in _ARTIFICIAL_COLUMNS))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _name(table: Any, otherwise: str) -> str:
    is_path = isinstance(table, str) or hasattr(table, "__fspath__")
    return str(table) if is_path else otherwise
