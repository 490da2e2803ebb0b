"""A galaxy's photometry, checked and made ready for the fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.files import PathLike, name_of
from firstrung.tables.dolphot import columns_file, is_headerless, read_dolphot
from firstrung.tip.galaxy.artificial import dolphot_trials, measure_trials, read_trials
from firstrung.tip.galaxy.bands import FILTERS, USUAL, Filters
from firstrung.tip.galaxy.cuts import (
    DOLPHOT_CUTS,
    dolphot_stars,
    place_cuts,
    quality_cuts,
)
from firstrung.tip.galaxy.reading import bands_of, read_field, without_marks
from firstrung.tip.galaxy.response import Response, quoted_response
from firstrung.tip.galaxy.settings import FieldSettings
from firstrung.tip.repeats import REPEATED, repeated_rows

LEAST_STARS = 30


class TooFewStarsError(InputError):
    """A sound table with too few stars. Among several fields, it is only refused."""


@dataclass(frozen=True)
class Photometry:
    """One field, corrected for dust.

    Attributes:
        stars: Every row; `used` marks those that pass the cuts, and `mag` are theirs.
        settings: With the extinction and the reddening that were taken off.
        notes: They count the rows that were left out.
        losses: From artificial stars, each band's `measured_loss`. They then give the
            `response` too.
        inferred_loss: That of `with_logistic_loss`, in the paper's fit.
    """

    source: str
    stars: pd.DataFrame
    used: NDArray[np.bool_]
    mag: NDArray[np.float64]
    response: Response
    notes: list[str]
    settings: FieldSettings
    losses: list[tuple[float, float]] = field(default_factory=list)
    inferred_loss: tuple[float, float] | None = None

    @property
    def measured(self) -> bool:
        return bool(self.losses)

    @property
    def bands(self) -> dict[str, str]:
        return self.stars.attrs["bands"]

    @property
    def filters(self) -> Filters | None:
        """None if the colour is unnamed, or there is none."""
        return FILTERS.get(self.bands.get("colour", ""))

    @property
    def simulated(self) -> bool:
        return bool(self.stars.attrs.get("simulated"))

    @property
    def description(self) -> dict[str, Any]:
        """The attributes of a `GalaxyFit` that do not depend on its model."""
        return {
            "source": self.source,
            "bands": self.bands,
            "colour_range": self.settings.colour_range,
            "extinction": self.settings.extinction or 0.0,
            "reddening": self.settings.reddening or 0.0,
            "artificial_stars": self.measured,
            "simulated": self.simulated,
            "truth": self.stars.attrs.get("truth"),
        }


def prepare_photometry(
    table: Any,
    artificial_stars: Any = None,
    *,
    source: str = "",
    dust_maps: Sequence[PathLike] = (),
    **field: Any,
) -> Photometry:
    """Read and cut a table. `field` are any of `FieldSettings`.

    `dust_maps` are the SFD map's files, for a field with a position and no extinction.
    `source` names the field in place of its file.
    """
    settings, source = FieldSettings(**field), source or name_of(table)
    if described := columns_file(table):
        unset = {
            n: cut for n, cut in DOLPHOT_CUTS.items() if getattr(settings, n) is None
        }
        settings, table = settings.replace(**unset), read_dolphot(table, described)
    stars = read_field(table, source, settings, errors=artificial_stars is None)
    bands = stars.attrs["bands"] = bands_of(stars, settings, source)
    filters = FILTERS.get(bands.get("colour", "")) or (
        FILTERS["F090W-F150W"] if bands.get("mag") == "F090W" else USUAL
    )
    settings = _with_dust(settings, filters, dust_maps)
    stars = _dereddened(stars, settings)
    output = table if described else None
    used, unmasked, notes = _cut(stars, output, source, settings, filters.pivot)

    mag = stars["mag"].to_numpy()[used]
    if artificial_stars is None:
        response = _quoted(mag, stars["mag_error"].to_numpy()[used], source, notes)
        return Photometry(source, stars, used, mag, response, notes, settings)
    name = name_of(artificial_stars, "artificial stars")
    if described and is_headerless(artificial_stars):
        fakes = read_dolphot(artificial_stars, described, fakes=True)
        trials = dolphot_trials(fakes, name, settings, unmasked, filters.pivot)
    else:
        trials = read_trials(artificial_stars, name, settings)
    response, losses = measure_trials(trials, name, settings, filters)
    return Photometry(source, stars, used, mag, response, notes, settings, losses)


def _cut(
    stars: pd.DataFrame,
    dolphot_output: pd.DataFrame | None,
    source: str,
    settings: FieldSettings,
    pivot: float,
) -> tuple[NDArray[np.bool_], pd.DataFrame, list[str]]:
    """Which rows are used, the good stars before any mask, and notes on the rest."""
    used, notes = np.ones(len(stars), bool), []

    def keep(passes: NDArray, why: str) -> None:
        if lost := int((used & ~passes).sum()):
            notes.append(f"left out {lost:,} of {len(used):,} rows {why}")
        used[~passes] = False

    if dolphot_output is not None:
        bands = stars.attrs["bands"]
        pair = bands.get("colour", bands["mag"]).split("-")
        keep(dolphot_stars(dolphot_output, pair), "by DOLPHOT's type and flags")
    for name in ["mag", "colour"] if settings.colour_range else ["mag"]:
        keep(np.isfinite(stars[name].to_numpy()), f"with no {name}")
    for name, passes in quality_cuts(stars, settings):
        keep(passes, f"by {name}")
    repeats = repeated_rows(stars[used].filter(["mag", "mag_error", "colour"]), source)
    used[used] = ~repeats
    if repeats.any():
        notes.append(f"left out {repeats.sum():,} of the rows: {REPEATED}")
    unmasked = stars[used]
    for name, passes in place_cuts(stars, settings, unmasked, pivot):
        keep(passes, f"by {name}")
    if settings.colour_range:
        used &= stars["colour"].between(*settings.colour_range).to_numpy()
    if used.sum() < LEAST_STARS:
        cut = " within the colour range" if settings.colour_range else ""
        few = f"has {used.sum()} usable stars{cut}, and a fit needs {LEAST_STARS}"
        raise TooFewStarsError("; ".join([f"{source}: {few}", *notes]))
    return used, unmasked, notes


def _with_dust(
    settings: FieldSettings, filters: Filters, maps: Sequence[PathLike]
) -> FieldSettings:
    extinction, reddening = settings.extinction or 0.0, 0.0
    if settings.dust_position:
        # The map's reader is slow to load, and most calls do without it.
        from firstrung.sample.sfd import look_up

        ra, dec = settings.dust_position
        excess = float(look_up([ra], [dec], maps)[0][0])
        if np.isnan(excess):
            raise InputError(
                f"no SFD map covers RA {ra:g}, declination {dec:g}; give the extinction"
            )
        extinction, reddening = (
            round(excess * share, 4)
            for share in (filters.extinction, filters.reddening)
        )
    given = settings.reddening
    return settings.replace(
        extinction=extinction, reddening=reddening if given is None else given
    )


def _dereddened(stars: pd.DataFrame, settings: FieldSettings) -> pd.DataFrame:
    stars["mag"] = without_marks(stars["mag"].to_numpy()) - (settings.extinction or 0)
    if "colour" in stars:
        stars["colour"] -= settings.reddening
    return stars


def _quoted(mag: NDArray, errors: NDArray, source: str, notes: list[str]) -> Response:
    # Errors only shape a curve, so a star without one still counts. Leaving it out
    # would make a false edge where rounded errors reach zero.
    quoted = np.isfinite(errors) & (errors > 0)
    lacking = f"mag_error is missing, zero or negative for {(~quoted).sum():,} stars"
    if quoted.mean() < 0.5:
        raise InputError(f"{source}: {lacking} of {len(mag):,}")
    if not quoted.all():
        notes.append(f"{lacking}, which take the usual error at their magnitude")
    return quoted_response(mag[quoted], errors[quoted])
