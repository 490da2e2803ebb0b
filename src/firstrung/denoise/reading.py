"""What a run asks of the table reader, and what it adds to the stars that come back."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from firstrung.denoise.prior.conditional.model import ConditionalPrior
from firstrung.denoise.prior.diagram.features import Features
from firstrung.denoise.prior.diagram.model import Prior
from firstrung.denoise.prior.stored import AnyPrior
from firstrung.denoise.settings import COLOURS, Options
from firstrung.denoise.zero_point import (
    has_lindegren_inputs,
    shared_errors,
    zero_points,
)
from firstrung.errors import InputError
from firstrung.numerics.sphere import TO_GALACTIC, angles, unit_vectors
from firstrung.releases import (
    BIAS,
    DR3,
    DR4,
    RELEASES,
    STATE_IT,
    UNTOLD,
    Release,
    release_of,
)
from firstrung.tables.names import DENOISING_BANDS, is_denoised
from firstrung.tables.read import standardise

_GAIA = "g_mag", "bp_rp", "ruwe", "nu_eff", "pseudocolour", "ecl_lat", BIAS
_MOTION = "pmra", "pmdec"


def _in_diagram(options: Options, stored: AnyPrior | None) -> bool:
    """Whether the prior is, or will be, of the paper's kind."""
    return isinstance(stored, Prior) if stored else options.paper


def table_request(options: Options, stored: AnyPrior | None) -> dict[str, Any]:
    """The reader's arguments."""
    for name in ("parallax", "parallax_error"):
        if is_denoised(own := options.columns.get(name, "")):
            raise InputError(
                f"{own} is de-noised already, and a prior must not count twice; "
                "use the measured parallaxes and their errors"
            )
    columns = dict(zip(COLOURS[1:], options.extra_colours, strict=False))
    colours, bands = stored.colours if stored else COLOURS, list(DENOISING_BANDS)
    if stored:
        if len(columns) >= max(len(colours), 1):
            raise InputError(f"the prior has only {len(colours)} colour(s)")
        # In a table with several bands, take the prior's.
        bands.sort(key=lambda option: option.mag != stored.bands.get("mag"))
        columns = {n: b for n, b in stored.bands.items() if n in colours[1:]} | columns
    required, optional = _quantities(options, stored, colours)
    return {
        "required": list(dict.fromkeys(required)),
        "optional": [name for name in optional if name not in required],
        "columns": {**columns, **options.columns},
        "bands": bands,
    }


def _quantities(
    options: Options, stored: AnyPrior | None, colours: tuple[str, ...]
) -> tuple[list[str], list[str]]:
    """Those that a table must have, and those that are used if it has them."""
    required = ["parallax", "parallax_error"]
    if options.proper_motion:
        required += _MOTION
    if options.dust_map:
        required += ["ra", "dec"]
    optional = ["source_id", "ra", "dec", "mag", *colours]
    if _in_diagram(options, stored):
        if options.release != "auto":
            raise InputError(
                "the paper's method has no corrections by release; give --zero-point"
            )
        features = (
            stored.features if isinstance(stored, Prior) else Features(positions=False)
        )
        required += features.required
        optional += [f"{name}_error" for name in ("mag", *colours)]
    else:
        optional += [*_GAIA, "longitude", "latitude"]
        if options.release != "other":
            optional.append("release")
        if options.proper_motion is not False:
            optional += [*_MOTION, *(f"{name}_error" for name in _MOTION)]
    return required, optional


def prepared(
    stars: pd.DataFrame, options: Options, stored: AnyPrior | None
) -> pd.DataFrame:
    """The reader's stars, with `zero_point` and `shared_error`.

    Their `attrs` name the bands, the `release`, and the source of the `zero_point`.
    The paper's method has no shared error, and no zero point but one that is given.
    """
    bands = {**stars.attrs.get("bands", {}), **options.bands}
    added = {}
    source = "none" if isinstance(options.zero_point, str) else "as given"
    if not _in_diagram(options, stored):
        stars = stars.assign(**_implied(stars, bands))
        release = _release(stars, options, stored)
        stars.attrs["release"] = release.name
        if options.zero_point == "auto":
            source = release.zero_point or "unknown"
        zero_point = zero_points(stars, release, options.zero_point)
        if options.zero_point == "auto" and np.isfinite(zero_point).any():
            _refuse_corrected(options.columns.get("parallax", ""))
        added = {
            "zero_point": np.nan_to_num(zero_point),
            "shared_error": shared_errors(stars, zero_point),
        }
    elif not isinstance(options.zero_point, str):
        added = {"zero_point": np.full(len(stars), options.zero_point)}
    stars = stars.assign(**added)
    stars.attrs["zero_point"] = source
    stars.attrs["units"] = stars.attrs.get("units", {}) | dict.fromkeys(added, "mas")
    if bands:
        stars.attrs["bands"] = bands
    return stars


def _release(stars: pd.DataFrame, options: Options, stored: AnyPrior | None) -> Release:
    """The stars' release, which must be that of a `stored` prior's own stars."""
    release = release_of(stars, options.release)
    noted = stored.errors.release if isinstance(stored, ConditionalPrior) else None
    if (
        release is UNTOLD
        and options.zero_point == "auto"
        and has_lindegren_inputs(stars)
    ):
        if stored and not noted:  # A file of version 2 knows no other release.
            return DR3
        raise InputError(
            "the table does not tell its Gaia release, and DR3's zero point would be "
            f"wrong for DR4. {STATE_IT}"
        )
    if stored and release is not UNTOLD:
        own = RELEASES[noted or UNTOLD.name]
        if own is UNTOLD:  # Its errors were scaled as DR3's are.
            suits = release is not DR4
        else:
            suits = own.astrometry == release.astrometry
        if not suits:
            raise InputError(
                f"the prior was fitted to the errors of {own.title}, and the table is "
                f"of {release.title}; fit a prior to stars of the table's release"
            )
    return release


def _refuse_corrected(name: str) -> None:
    if re.search("cor|zp|zero", name, re.IGNORECASE):
        raise InputError(
            f"by its name, {name} is corrected for the zero point already. If it is, "
            "add --zero-point none; if not, rename it"
        )


def _implied(stars: pd.DataFrame, bands: Mapping[str, str]) -> dict[str, Any]:
    """Gaia's bands, if `mag` and `colour` are in them; ra and dec, from l and b."""
    implied = {
        name: stars[own]
        for name, own, band in (("g_mag", "mag", "G"), ("bp_rp", "colour", "BP-RP"))
        if own in stars and bands.get(own) == band
    }
    if "ra" not in stars and {"longitude", "latitude"} <= set(stars):
        directions = unit_vectors(stars["longitude"], stars["latitude"])
        implied["ra"], implied["dec"] = angles(directions @ TO_GALACTIC)
    return {name: values for name, values in implied.items() if name not in stars}


def read_prepared(
    table: Any, options: Options, stored: AnyPrior | None
) -> pd.DataFrame:
    """Any table's stars, ready for a fit or a prior, under a frame's own index."""
    stars = standardise(table, **table_request(options, stored))
    if isinstance(table, pd.DataFrame):
        stars.index = table.index
    return prepared(stars, options, stored)
