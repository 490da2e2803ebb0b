"""Joining parallaxes, photometry and reddening, with the first cuts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.errors import InputError

# Extinction per unit of E(B−V) on the original SFD scale, in the Landolt bands, from
# Table 6 of Schlafly & Finkbeiner (2011). Their factor 0.86 is already in these.
A_V, A_I = 2.742, 1.505

# The paper's cut in colour, and its margin between the limits in I and in G.
MIN_BP_RP, G_MINUS_I = 1.3, 1.3

PARALLAXES = ("source_id", "parallax", "parallax_error", "sin_b", "g_mag", "bp_rp")

QUERIED = "G, BP-RP and latitude"
MATCHED = "Counterpart in the photometry"
MEASURED = "Photometry with positive errors"
CORRECTED = "Parallax zero point known"


def assemble(
    parallaxes: pd.DataFrame,
    photometry: pd.DataFrame,
    reddening: pd.DataFrame,
    *,
    max_g_mag: float = 13.0,
    min_bp_rp: float = MIN_BP_RP,
    min_latitude: float = 36.0,
) -> tuple[pd.DataFrame, dict[str, NDArray[np.bool_]]]:
    """Each row of `parallaxes` with its dereddened photometry, and the first cuts.

    The limits are those of the query. They are made again here, so that a simulated
    sky or a table on disk gets them too.
    """
    _identifiers(parallaxes, "parallaxes")
    observed, matched = _aligned(photometry, parallaxes["source_id"], "photometry")
    dust, _ = _aligned(reddening, parallaxes["source_id"], "reddening")
    excess, scatter = dust["reddening"], dust.get("reddening_error", 0.0)
    stars = parallaxes.assign(
        mag=observed["mag"] - A_I * excess,
        mag_error=np.hypot(observed["mag_error"], A_I * scatter),
        colour=observed.get("colour", np.nan) - (A_V - A_I) * excess,
        colour_error=np.hypot(
            observed.get("colour_error", np.nan), (A_V - A_I) * scatter
        ),
        extinction=A_I * excess,
        extinction_error=A_I * scatter,
    )
    # One simulated part makes the whole simulated.
    stars.attrs = {
        key: part.attrs[key]
        for part in (reddening, photometry, parallaxes)
        for key in ("simulated", "truth")
        if part.attrs.get(key)
    }
    queried = (
        (stars["g_mag"] <= max_g_mag)
        & (stars["bp_rp"] >= min_bp_rp)
        & (stars["sin_b"] >= np.sin(np.radians(min_latitude)))
    )
    return stars, {
        QUERIED: queried.to_numpy(),
        MATCHED: matched,
        MEASURED: np.isfinite(observed["mag"]) & (observed["mag_error"] > 0),
        CORRECTED: np.isfinite(stars["parallax"].to_numpy()),
        "Extinction known": np.isfinite(excess),
    }


def require_covered(
    queried: pd.DataFrame, selection: Mapping[str, Any], min_bp_rp: float = MIN_BP_RP
) -> None:
    """Refuse a window that the cuts in G and colour leave incomplete.

    The likelihood knows nothing of these cuts. Within the paper's limits they move the
    tip by under 0.01 mag; a little beyond them, by 0.1.
    """
    needed, reached = selection["mag_range"][1] + G_MINUS_I, queried["g_mag"].max()
    if reached < needed - 0.1:
        raise InputError(
            f"the Gaia stars end at G = {reached:.2f}, and a sample to I = "
            f"{selection['mag_range'][1]:g} needs them to G = {needed:g}; end "
            "mag_range sooner"
        )
    # Fainter giants are bluer.
    bluest = MIN_BP_RP if selection["abs_range"][1] <= -3 else 1.0
    if min_bp_rp > bluest:
        raise InputError(
            f"a sample to M = {selection['abs_range'][1]:g} needs min_bp_rp of "
            f"{bluest:g} or less; else blue giants are missing, and the tip is biased"
        )


def _identifiers(table: pd.DataFrame, name: str) -> pd.Index:
    index = pd.Index(table["source_id"])
    if not index.is_unique:
        repeated = index[index.duplicated()][0]
        raise InputError(f"{name}: source_id {repeated} is in more than one row")
    return index


def _aligned(
    table: pd.DataFrame, identifiers: pd.Series, name: str
) -> tuple[dict[str, NDArray], NDArray[np.bool_]]:
    """The columns of `table` in the order of `identifiers`, and which were found."""
    rows = _identifiers(table, name).get_indexer(identifiers)
    # Row −1, which stands for "not found", is the NaN appended here.
    columns = {
        column: np.append(table[column], np.nan)[rows]
        for column in table.columns.drop("source_id")
    }
    return columns, rows >= 0
