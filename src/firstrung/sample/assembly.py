"""Joining parallaxes, photometry and reddening, with the first cuts."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.archives.criteria import Limits
from firstrung.errors import InputError
from firstrung.sample.cut_flow import (
    CORRECTED,
    MATCHED,
    MEASURED,
    QUERIED,
    CutFlow,
    Sample,
)
from firstrung.sample.cuts import continue_cuts
from firstrung.sample.selection import LI2022, Selection
from firstrung.sample.settings import G_MINUS_I, Cuts
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import standardise

# Extinction per unit of E(B−V) on the original SFD scale, in the Landolt bands, from
# Table 6 of Schlafly & Finkbeiner (2011). Their factor 0.86 is already in these.
A_V, A_I = 2.742, 1.505

PARALLAXES = ("source_id", "parallax", "parallax_error", "sin_b", "g_mag", "bp_rp")
# The limits that a sample carries, for the model of two populations.
RECORDED = ("max_g_mag", "min_bp_rp")
_CARRIED = ("ra", "dec", "ruwe", "pmra", "pmdec", "release")
_OF_PARALLAXES = ("release", "release_signs", "zero_point")


def select_giants(
    parallaxes: Any, photometry: Any, reddening: Any, cuts: Cuts, limits: Limits
) -> Sample:
    """The giants among raw stars: `assemble`, and then the `cuts`."""
    flow = assemble(parallaxes, photometry, reddening, limits)
    sample = continue_cuts(flow, cuts)
    faintest_g = flow.stars["g_mag"][flow.survivors(QUERIED)].max()
    require_covered(Selection(**sample.stars.attrs["selection"]), faintest_g, limits)
    return sample


def assemble(
    parallaxes: Any, photometry: Any, reddening: Any, limits: Limits
) -> CutFlow:
    """Each row of `parallaxes` with its dereddened photometry, and the first cuts.

    The limits are those of the query. They are made again here, so that a simulated
    sky or a table on disk gets them too.
    """
    parallaxes = standardise(parallaxes, PARALLAXES, _CARRIED, source="parallaxes")
    photometry = standardise(
        photometry,
        ["source_id", "mag", "mag_error"],
        ["colour", "colour_error"],
        bands=TIP_BANDS,
        source="photometry",
    )
    reddening = standardise(
        reddening, ["source_id", "reddening"], ["reddening_error"], source="reddening"
    )
    _identifiers(parallaxes, "parallaxes")  # It refuses repeats.
    observed, matched = _aligned(photometry, parallaxes["source_id"], "photometry")
    dust, _ = _aligned(reddening, parallaxes["source_id"], "reddening")
    stars = parallaxes.assign(**_dereddened(observed, dust))
    # One simulated part makes the whole simulated.
    stars.attrs = {
        key: part.attrs[key]
        for part in (reddening, photometry, parallaxes)
        for key in ("simulated", "truth")
        if part.attrs.get(key)
    }
    stars.attrs |= {k: v for k, v in parallaxes.attrs.items() if k in _OF_PARALLAXES}
    stars.attrs["limits"] = {name: getattr(limits, name) for name in RECORDED}
    queried = (
        (stars["g_mag"] <= limits.max_g_mag)
        & (stars["bp_rp"] >= limits.min_bp_rp)
        & (stars["sin_b"] >= np.sin(np.radians(limits.min_latitude)))
    )
    return CutFlow.of(stars).then(
        {
            QUERIED: queried,
            MATCHED: matched,
            MEASURED: np.isfinite(observed["mag"]) & (observed["mag_error"] > 0),
            CORRECTED: np.isfinite(stars["parallax"]),
            "Extinction known": np.isfinite(dust["reddening"]),
        }
    )


def _dereddened(
    observed: dict[str, NDArray], dust: dict[str, NDArray]
) -> dict[str, Any]:
    """I and V−I without the dust, and A_I; each with its error."""
    excess, scatter = dust["reddening"], dust.get("reddening_error", 0.0)
    colour_error = observed.get("colour_error", np.nan)
    return {
        "mag": observed["mag"] - A_I * excess,
        "mag_error": np.hypot(observed["mag_error"], A_I * scatter),
        "colour": observed.get("colour", np.nan) - (A_V - A_I) * excess,
        "colour_error": np.hypot(colour_error, (A_V - A_I) * scatter),
        "extinction": A_I * excess,
        "extinction_error": A_I * scatter,
    }


def require_covered(selection: Selection, faintest_g: float, limits: Limits) -> None:
    """Refuse a window that the cuts in G and colour leave incomplete.

    The paper's likelihood knows nothing of these cuts. Within the paper's limits they
    move the tip by under 0.01 mag; a little beyond them, by 0.1.
    """
    faintest_i, faintest_m = selection.mag_range[1], selection.abs_range[1]
    needed = faintest_i + G_MINUS_I
    if faintest_g < needed - 0.1:
        raise InputError(
            f"the Gaia stars end at G = {faintest_g:.2f}, and a sample to I = "
            f"{faintest_i:g} needs them to G = {needed:g}; end "
            "mag_range sooner"
        )
    # Fainter giants are bluer.
    bluest = Limits().min_bp_rp if faintest_m <= LI2022.abs_range[1] else 1.0
    if limits.min_bp_rp > bluest:
        raise InputError(
            f"a sample to M = {faintest_m:g} needs min_bp_rp of "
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
