"""How the tip moves when part of the sample is left out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from firstrung.numerics.threads import thread_map
from firstrung.sample.masks import MASKS, masked
from firstrung.tip.field.fit import nearest_tip
from firstrung.tip.field.giants import Giants
from firstrung.tip.field.result import FieldFit

MAX_RUWE = 1.4
# The share of its range by which each edge of the window is moved in.
TRIM = 0.1


def subsample_shifts(giants: Giants, fit: FieldFit) -> dict[str, float]:
    """The shift of the most probable tip, by what was left out; NaN if there is none.

    A shift holds the noise of the stars left out, so it is a check, and not an error.
    """
    fewer = {n: s for n, s in _subsamples(giants) if len(s) < len(giants)}
    tips = thread_map(lambda sample: nearest_tip(sample, fit), fewer.values())
    return {
        f"without {len(giants) - len(sample):,} stars {name}": tip - fit["tip"].value
        for (name, sample), tip in zip(fewer.items(), tips, strict=True)
    }


def _subsamples(giants: Giants) -> Iterator[tuple[str, Giants]]:
    stars, selection, limits = giants.stars, giants.selection, giants.limits

    def keeping(rows: Any, **changes: Any) -> Giants:
        return replace(giants, stars=stars[rows], **changes)

    for name, label in (("mag_range", "I"), ("abs_range", "nominal M")):
        low, high = getattr(selection, name)
        first, last = low + TRIM * (high - low), high - TRIM * (high - low)
        for text, ends in (
            (f"< {first:.2f}", (first, high)),
            (f"> {last:.2f}", (low, last)),
        ):
            yield f"of {label} {text}", giants.within(selection.replace(**{name: ends}))
    if limits:
        low, high = limits.colour_range
        first, last = stars["colour"].quantile([TRIM / 2, 1 - TRIM / 2]).round(2)
        for text, ends in (
            (f"< {first:.2f}", (first, high)),
            (f"> {last:.2f}", (low, last)),
        ):
            narrower = replace(limits, colour_range=ends)
            yield f"of V−I {text}", keeping(narrower.keeps(stars), limits=narrower)
    for first in range(0, 360, 90):
        outside = stars["longitude"] // 90 != first // 90
        yield f"of l from {first}° to {first + 90}°", keeping(outside)
    if "ra" in stars and "dec" in stars:
        covered = [masked(name, stars["ra"], stars["dec"]) for name in MASKS]
        yield "towards clusters and the Clouds", keeping(~np.any(covered, axis=0))
    if "ruwe" in stars:
        yield f"of RUWE > {MAX_RUWE}", keeping(~(stars["ruwe"] > MAX_RUWE))
