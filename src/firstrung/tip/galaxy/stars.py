"""A galaxy's photometry, checked and made ready for the fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.errors import InputError
from firstrung.files import PathLike, name_of
from firstrung.tables.dolphot import columns_file, is_headerless, read_dolphot
from firstrung.tables.names import GALAXY_BANDS
from firstrung.tables.read import standardise
from firstrung.tip.galaxy.bands import (
    COLOUR_OF_BAND,
    FILTERS,
    USUAL,
    Filters,
    band_from_transformation,
    system_of,
)
from firstrung.tip.galaxy.cuts import (
    DOLPHOT_CUTS,
    dolphot_stars,
    needed_columns,
    place_cuts,
    quality_cuts,
)
from firstrung.tip.galaxy.response import (
    Response,
    measured_loss,
    measured_response,
    quoted_response,
)
from firstrung.tip.galaxy.settings import FieldSettings
from firstrung.tip.repeats import REPEATED, repeated_rows

LEAST_STARS = 30
_ARTIFICIAL_COLUMNS = ("mag_in", "mag_out", "colour_in")
# No photometry has a gap this wide, in mag, before its brightest or its faintest stars.
_BRIGHT_GAP, _FAINT_GAP = 5.0, 1.0
# Nor does its faintest value occur this many times as often as the next.
_PILE = 10
# Nor does it typically miss an artificial star by this much.
_MOST_BIAS = 1.0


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
    stars = _read(table, source, settings, errors=artificial_stars is None)
    bands = stars.attrs["bands"] = _bands(stars, settings, source)
    filters = FILTERS.get(bands.get("colour", "")) or (
        FILTERS["F090W-F150W"] if bands.get("mag") == "F090W" else USUAL
    )
    settings = _with_dust(settings, filters, dust_maps)
    stars = _dereddened(stars, settings)

    used, notes = np.ones(len(stars), bool), []

    def keep(passes: NDArray, why: str) -> None:
        if lost := int((used & ~passes).sum()):
            notes.append(f"left out {lost:,} of {len(used):,} rows {why}")
        used[~passes] = False

    if described:
        keep(
            dolphot_stars(table, bands.get("colour", bands["mag"]).split("-")),
            "by DOLPHOT's type and flags",
        )
    for name in ["mag", "colour"] if settings.colour_range else ["mag"]:
        keep(np.isfinite(stars[name].to_numpy()), f"with no {name}")
    for name, passes in quality_cuts(stars, settings):
        keep(passes, f"by {name}")
    repeats = repeated_rows(stars[used].filter(["mag", "mag_error", "colour"]), source)
    used[used] = ~repeats
    if repeats.any():
        notes.append(f"left out {repeats.sum():,} of the rows: {REPEATED}")
    unmasked = stars[used]
    for name, passes in place_cuts(stars, settings, unmasked, filters.pivot):
        keep(passes, f"by {name}")
    if settings.colour_range:
        used &= stars["colour"].between(*settings.colour_range).to_numpy()
    if used.sum() < LEAST_STARS:
        cut = " within the colour range" if settings.colour_range else ""
        few = f"has {used.sum()} usable stars{cut}, and a fit needs {LEAST_STARS}"
        raise TooFewStarsError("; ".join([f"{source}: {few}", *notes]))

    mag = stars["mag"].to_numpy()[used]
    if artificial_stars is None:
        response = _quoted(mag, stars["mag_error"].to_numpy()[used], source, notes)
        return Photometry(source, stars, used, mag, response, notes, settings)
    name = name_of(artificial_stars, "artificial stars")
    if described and is_headerless(artificial_stars):
        fakes = read_dolphot(artificial_stars, described, fakes=True)
        trials = _cut_fakes(fakes, name, settings, unmasked, filters.pivot)
    else:
        columns = {
            n: c for n, c in settings.columns.items() if n in _ARTIFICIAL_COLUMNS
        }
        trials = standardise(
            artificial_stars,
            ["mag_in", "mag_out"],
            ["colour_in"],
            columns=columns,
            source=name,
        )
    response, losses = _measure(trials, name, settings, filters)
    return Photometry(source, stars, used, mag, response, notes, settings, losses)


def _read(
    table: Any, source: str, settings: FieldSettings, *, errors: bool
) -> pd.DataFrame:
    required, optional = needed_columns(settings)
    required = list(dict.fromkeys(["mag", *["mag_error"] * errors, *required]))
    optional += ["mag_error", "colour", "colour_error", "transformed_blue"]
    columns = {
        n: c for n, c in settings.columns.items() if n not in _ARTIFICIAL_COLUMNS
    }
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


def _bands(stars: pd.DataFrame, settings: FieldSettings, source: str) -> dict[str, str]:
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
        if bands.setdefault("colour", named) != named or system_of(red) != system_of(
            FILTERS[named].mag
        ):
            own = bands["colour"] if bands["colour"] != named else red
            raise InputError(
                f"{source}: is in {own}, and not in {named} as blue_band says"
            )
    return bands


def _with_dust(
    settings: FieldSettings, filters: Filters, maps: Sequence[PathLike]
) -> FieldSettings:
    extinction, reddening = settings.extinction or 0.0, 0.0
    if (
        settings.extinction is None
        and settings.ra is not None
        and settings.dec is not None
    ):
        # The map's reader is slow to load, and most calls do without it.
        from firstrung.sample.sfd import look_up

        excess = float(look_up([settings.ra], [settings.dec], maps)[0][0])
        if np.isnan(excess):
            raise InputError(
                f"no SFD map covers RA {settings.ra:g}, declination "
                f"{settings.dec:g}; give the extinction"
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
    stars["mag"] = _without_marks(stars["mag"].to_numpy()) - (settings.extinction or 0)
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


def _cut_fakes(
    fakes: pd.DataFrame,
    source: str,
    settings: FieldSettings,
    stars: pd.DataFrame,
    pivot: float,
) -> pd.DataFrame:
    """DOLPHOT's artificial stars, under the real stars' cuts and masks."""
    bands: Mapping[str, str] = stars.attrs["bands"]
    pair = bands.get("colour", bands["mag"]).split("-")
    out = _read(fakes, source, settings, errors=True)
    found = (
        dolphot_stars(fakes, pair)
        & out.filter(["colour"]).notna().all(axis=1).to_numpy()
    )
    for _, passes in quality_cuts(out, settings):
        found = found & passes
    trials = pd.DataFrame(
        {"mag_in": fakes[f"{bands['mag']}_in"], "mag_out": out["mag"].where(found)}
    )
    if len(pair) == 2:
        trials["colour_in"] = fakes[f"{pair[0]}_in"] - fakes[f"{pair[1]}_in"]
    outside = [passes for _, passes in place_cuts(fakes, settings, stars, pivot)]
    return trials[np.all(outside, axis=0)] if outside else trials


def _measure(
    trials: pd.DataFrame, source: str, settings: FieldSettings, filters: Filters
) -> tuple[Response, list[tuple[float, float]]]:
    mag_in, mag_out = (
        _without_marks(trials[name].to_numpy()) - (settings.extinction or 0)
        for name in ("mag_in", "mag_out")
    )
    if abs(bias := pd.Series(mag_out - mag_in).median()) > _MOST_BIAS:
        raise InputError(
            f"{source}: mag_out is typically {bias:+.1f} mag from mag_in; it must be "
            "the measured magnitude in the same band, and not a difference"
        )
    put_in, other = np.isfinite(mag_in), None
    if "colour_in" in trials:
        colour = trials["colour_in"].to_numpy() - settings.reddening
        low, high = settings.colour_range or (-np.inf, np.inf)
        put_in &= (low <= colour) & (colour <= high)
        other = (mag_in - colour if filters.mag_is_bluer else mag_in + colour)[put_in]
    mag_in, mag_out = mag_in[put_in], mag_out[put_in]
    try:
        response = measured_response(mag_in, mag_out)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return response, measured_loss(mag_in, other, np.isfinite(mag_out))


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
