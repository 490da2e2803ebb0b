"""From a table's colours and recorded cuts to those of the two populations' model."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from firstrung.branch.gaia_colours import G_EXTINCTION, REDDENING, v_minus_i
from firstrung.branch.typical import BLUEST_GIANT, MEAN_EXTINCTION, REDDEST
from firstrung.errors import InputError
from firstrung.settings import without_unit
from firstrung.tip.populations.limits import Limits


def with_limits(
    name: str,
    stars: pd.DataFrame,
    colour_range: tuple[float, float] | None,
    max_g_mag: float | None,
) -> tuple[pd.DataFrame, Limits]:
    """The stars with the colour that is modelled, and the limits that they fill.

    A sample records its own cuts as `attrs["limits"]`, and those stated can only narrow
    them. If it was cut on BP−RP, or has no other colour, V−I is taken from that by
    Riello et al.'s relation. The cut is then sharp, and the errors are not those of I.
    """
    if (band := stars.attrs.get("bands", {}).get("colour", "V-I")) not in ("V-I", ""):
        raise InputError(f"{name}: its colour is {band}, and the populations take V-I")
    recorded: Mapping[str, Any] = stars.attrs.get("limits", {})
    stated = (BLUEST_GIANT, REDDEST) if colour_range is None else colour_range
    ranges = [without_unit(stated, "mag")]
    if not ranges[0][0] < ranges[0][1]:
        raise InputError("colour_range: must be two colours, the bluer first")
    extinction = stars.get("extinction", pd.Series(MEAN_EXTINCTION, stars.index))
    margin = 0.0
    measured = "colour" in stars and stars["colour"].notna().any()
    if "bp_rp" in stars and ("min_bp_rp" in recorded or not measured):
        # A cut on the measured V−I is blurred in Gaia's.
        margin = 2 * stars.get("colour_error", pd.Series([0.0])).fillna(0).median()
        stars = stars.assign(colour=v_minus_i(stars["bp_rp"] - REDDENING * extinction))
    elif not measured:
        raise InputError(f"{name}: has no V-I, V or BP-RP, which the populations need")
    if "min_bp_rp" in recorded:
        ranges.append((v_minus_i(recorded["min_bp_rp"]), ranges[0][1]))
    if cut := recorded.get("colour_range"):
        ranges.append((cut[0] + margin, cut[1] - margin))
    blue = max(BLUEST_GIANT, *(float(low) for low, _ in ranges))
    red = min(float(high) for _, high in ranges)
    if blue >= red:
        raise InputError(f"{name}: no giant's V-I is within that range of colour")

    given = without_unit(max_g_mag, "mag"), recorded.get("max_g_mag")
    faintest = min(filter(None, given), default=None)
    dimming = G_EXTINCTION * float(extinction.mean())
    return stars, Limits((blue, red), faintest and faintest - dimming)
