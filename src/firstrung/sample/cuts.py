"""From stars with dereddened magnitudes and corrected parallaxes to a sample."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from firstrung.errors import InputError
from firstrung.sample.cut_flow import CutFlow, Sample
from firstrung.sample.masks import masked
from firstrung.sample.selection import LI2022, Selection
from firstrung.sample.settings import Cuts
from firstrung.settings import Range
from firstrung.tables.names import TIP_BANDS, key
from firstrung.tables.read import read_table, standardise

REQUIRED = ("parallax", "parallax_error", "mag", "mag_error", "sin_b")
OPTIONAL = (
    *("source_id", "ra", "dec", "colour", "colour_error", "g_mag", "bp_rp"),
    *("extinction", "extinction_error", "ruwe"),
)


def apply_cuts(stars: Any, cuts: Cuts) -> Sample:
    """The rows of a path or table that pass the `cuts`, with their selection.

    They have the standard columns, in the standard units, and the table's other ones.
    A table that has `attrs["selection"]` is complete only within it, so the new
    selection is never wider. Any other is taken as complete, and gets the 2022 paper's
    window by default.
    """
    standard = standardise(stars, REQUIRED, OPTIONAL, bands=TIP_BANDS, source="stars")
    given = read_table(stars)
    others = [name for name in given if key(name) not in map(key, standard)]
    whole = standard.join(given[others].reset_index(drop=True))
    units = {n: u for n, u in given.attrs.get("units", {}).items() if n in others}
    units |= standard.attrs.get("units", {})
    whole.attrs = standard.attrs | ({"units": units} if units else {})
    return continue_cuts(CutFlow.of(whole), cuts)


def continue_cuts(flow: CutFlow, cuts: Cuts) -> Sample:
    """`apply_cuts` on the stars of `flow`, which have the standard columns."""
    stars = flow.stars
    stated = stars.attrs.get("selection")
    complete = Selection(**stated) if stated else None
    selection = _requested(cuts, complete)
    keep = {"Usable values": _usable(stars)}
    if complete:
        keep["Inside the table's selection"] = complete.admits(
            stars["mag"], stars["parallax"]
        )
    flow = flow.then(keep | _optional_cuts(stars, cuts))

    if correction := cuts.colour_correction:
        if complete:
            colours = stars["colour"][flow.survivors()]
            selection = _overlap(selection, correction.narrow(complete, colours))
        stars = correction.apply(stars)

    window = selection if correction else _new_edges(selection, complete)
    flow = flow.then(_final_cuts(stars, cuts, selection, window))
    giants = stars[flow.survivors()].reset_index(drop=True)
    giants.attrs = {**stars.attrs, "selection": selection.model_dump()}
    if cuts.colour_range:
        limits = stars.attrs.get("limits", {})
        (low, high), earlier = cuts.colour_range, limits.get("colour_range")
        if earlier:
            low, high = max(low, earlier[0]), min(high, earlier[1])
        giants.attrs["limits"] = limits | {"colour_range": (low, high)}
    if correction:
        giants.attrs["colour_correction"] = correction.model_dump()
    return Sample(giants, flow)


def _usable(stars: pd.DataFrame) -> ArrayLike:
    finite = np.all([np.isfinite(stars[name]) for name in REQUIRED], axis=0)
    return finite & (stars["mag_error"] > 0) & (stars["parallax_error"] > 0)


def _optional_cuts(stars: pd.DataFrame, cuts: Cuts) -> dict[str, ArrayLike]:
    def column(name: str, cut: str) -> pd.Series:
        if name not in stars or stars[name].isna().all():
            raise InputError(f"{cut} needs a column {name}, which these stars lack")
        return stars[name]

    keep: dict[str, ArrayLike] = {}
    if cuts.max_ruwe:
        keep[f"RUWE up to {cuts.max_ruwe:g}"] = (
            column("ruwe", "max_ruwe") <= cuts.max_ruwe
        )
    for mask in cuts.masks:
        covered = masked(mask, column("ra", "a mask"), column("dec", "a mask"))
        keep[f"Outside the mask {mask}"] = ~covered
    if cuts.colour_range:
        name = "V-I from {:g} to {:g}".format(*cuts.colour_range)
        keep[name] = column("colour", "colour_range").between(*cuts.colour_range)
    if cuts.colour_correction:
        if "colour_correction" in stars.attrs:
            raise InputError("these stars have had a colour correction already")
        keep["V-I known"] = np.isfinite(column("colour", "colour_correction"))
    return keep


def _final_cuts(
    stars: pd.DataFrame, cuts: Cuts, named: Selection, window: Selection
) -> dict[str, ArrayLike]:
    mag, of_mag, of_parallax = stars["mag"], cuts.max_mag_error, cuts.max_parallax_error
    precise = (stars["mag_error"] <= of_mag) & (stars["parallax_error"] <= of_parallax)
    seen = mag.between(*window.mag_range)
    inside = window.contains(mag, stars["parallax"])
    return {
        "I from {:.4g} to {:.4g}".format(*named.mag_range): seen,
        f"Errors up to {of_mag:g} mag and {of_parallax:g} mas": precise,
        "Nominal M from {:.4g} to {:.4g}".format(*named.abs_range): inside,
    }


def _requested(cuts: Cuts, complete: Selection | None) -> Selection:
    selection = cuts.window(complete or LI2022)
    if complete is None:
        return selection
    for name in ("mag_range", "abs_range"):
        (low, high), (first, last) = getattr(selection, name), getattr(complete, name)
        if low < first or high > last:
            raise InputError(
                f"{name} {low:g} to {high:g} reaches beyond {first:g} to {last:g}, "
                "within which the table was selected; a cut can only narrow that"
            )
    return selection


def _new_edges(selection: Selection, complete: Selection | None) -> Selection:
    """`selection`, with the edges at which the table was already cut out of the way.

    To cut there again would drop the stars that rounding has put just outside.
    """
    if complete is None:
        return selection
    ranges = [
        (low - 1 if low == first else low, high + 1 if high == last else high)
        for (low, high), (first, last) in _ranges(selection, complete)
    ]
    return Selection(*ranges)


def _ranges(one: Selection, other: Selection) -> list[tuple[Range, Range]]:
    return [(one.mag_range, other.mag_range), (one.abs_range, other.abs_range)]


def _overlap(one: Selection, other: Selection) -> Selection:
    pairs = _ranges(one, other)
    return Selection(*((max(a[0], b[0]), min(a[1], b[1])) for a, b in pairs))
