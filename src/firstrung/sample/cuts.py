"""From stars with dereddened magnitudes and corrected parallaxes to a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from firstrung.errors import InputError
from firstrung.sample.colour import ColourCorrection
from firstrung.sample.cut_flow import CutFlow
from firstrung.sample.masks import masked
from firstrung.sample.selection import LI2022, Selection

Range = tuple[float, float]

REQUIRED = ("parallax", "parallax_error", "mag", "mag_error", "sin_b")
OPTIONAL = (
    *("source_id", "ra", "dec", "colour", "colour_error", "g_mag", "bp_rp"),
    *("extinction", "extinction_error", "ruwe"),
)


@dataclass(frozen=True)
class Cuts:
    """The settings under `giants.cuts`. A range left out is the input's own."""

    mag_range: Range | None = None
    abs_range: Range | None = None
    max_mag_error: float = 0.5
    max_parallax_error: float = 0.5
    max_ruwe: float | None = None
    colour_range: Range | None = None
    masks: Sequence[str] = ()
    colour_correction: ColourCorrection | None = None

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Cuts":
        terms = settings.get("colour_correction")
        correction = None if terms is None else ColourCorrection(**terms)
        return cls(**{**settings, "colour_correction": correction})


def apply_cuts(
    stars: pd.DataFrame, cuts: Cuts, earlier: Mapping[str, ArrayLike] | None = None
) -> tuple[pd.DataFrame, CutFlow]:
    """The stars that pass the `earlier` masks and `cuts`, with their selection.

    A table that has `attrs["selection"]` is complete only within it, so the new
    selection is never wider. Any other is taken as complete, and gets the 2022 paper's
    window by default.
    """
    stated = stars.attrs.get("selection")
    complete = Selection(**stated) if stated else None
    selection = _requested(cuts, complete)
    keep = {**(earlier or {}), "Usable values": _usable(stars)}
    if complete:
        keep["Inside the table's selection"] = complete.admits(
            stars["mag"], stars["parallax"]
        )
    keep |= _optional_cuts(stars, cuts)

    if correction := cuts.colour_correction:
        if complete:
            colours = stars["colour"][CutFlow.of(keep).survivors()]
            selection = _overlap(selection, correction.narrow(complete, colours))
        stars = correction.apply(stars)

    window = selection if correction else _new_edges(selection, complete)
    name = "I from {:.4g} to {:.4g}".format(*selection.mag_range)
    keep[name] = stars["mag"].between(*window.mag_range)
    name = (
        f"Errors up to {cuts.max_mag_error:g} mag and {cuts.max_parallax_error:g} mas"
    )
    keep[name] = (stars["mag_error"] <= cuts.max_mag_error) & (
        stars["parallax_error"] <= cuts.max_parallax_error
    )
    name = "Nominal M from {:.4g} to {:.4g}".format(*selection.abs_range)
    keep[name] = window.contains(stars["mag"], stars["parallax"])

    flow = CutFlow.of(keep)
    giants = stars[flow.survivors()].reset_index(drop=True)
    giants.attrs = {**stars.attrs, "selection": selection.model_dump()}
    if correction:
        giants.attrs["colour_correction"] = asdict(correction)
    return giants, flow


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


def _requested(cuts: Cuts, complete: Selection | None) -> Selection:
    usual = complete or LI2022
    selection = Selection(
        cuts.mag_range or usual.mag_range, cuts.abs_range or usual.abs_range
    )
    for name in ("mag_range", "abs_range") if complete else ():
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
    return Selection(
        *(
            (low - (low == first), high + (high == last))
            for (low, high), (first, last) in _ranges(selection, complete)
        )
    )


def _ranges(one: Selection, other: Selection) -> list[tuple[Range, Range]]:
    return [(one.mag_range, other.mag_range), (one.abs_range, other.abs_range)]


def _overlap(one: Selection, other: Selection) -> Selection:
    pairs = _ranges(one, other)
    return Selection(*((max(a[0], b[0]), min(a[1], b[1])) for a, b in pairs))
