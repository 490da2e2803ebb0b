"""Ranges of `source_id`, which are parts of the sky.

The upper bits of a Gaia identifier number the source's nested HEALPix pixel, in ICRS. A
database reads a range in a time that goes with all its sources, wanted or not.
"""

from itertools import groupby, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.numerics.sphere import TO_GALACTIC, chord, unit_vectors

EVERY = range(2**63 - 1)
PIXEL = 2**45  # The identifiers of 0.2 square degrees: a pixel of level 7.
_NSIDE = 2**7
_PIXELS = 12 * _NSIDE**2
_CELL = 256  # Pixels that are asked or left out together. Fewer would mean more jobs.
# Degrees from a source to the centre of its pixel. A corner is at 0.48°, and since it
# got its identifier the fastest star has moved by 0.1°.
_REACH = 1.5


def sky_spans(parts: int, min_latitude: float = 0) -> list[range]:
    """The sky in equal `parts`, less what is wholly below |b| = `min_latitude`."""
    cells = _PIXELS // _CELL
    wanted = np.ones(cells, bool)
    if min_latitude:
        sin_b = _centres(np.arange(_PIXELS)) @ TO_GALACTIC[2]
        high = abs(sin_b) >= np.sin(np.radians(min_latitude - _REACH))
        wanted = high.reshape(cells, _CELL).any(axis=1)
    edges = [*range(0, _PIXELS * PIXEL, _CELL * PIXEL), EVERY.stop]
    runs = groupby(range(cells), lambda cell: (cell * parts // cells, wanted[cell]))
    kept = (list(run) for (_, is_wanted), run in runs if is_wanted)
    return [range(edges[run[0]], edges[run[-1] + 1]) for run in kept]


def left_out(spans: list[range]) -> range | None:
    """A small range that lies between two of `spans`, unless they all touch."""
    ends = (one.stop for one, other in pairwise(spans) if one.stop < other.start)
    return next((range(end, end + _CELL * PIXEL) for end in ends), None)


def lie_in_their_pixels(stars: pd.DataFrame) -> bool:
    """Whether each star's `source_id` tells its `ra` and `dec`, as Gaia's do."""
    centres = _centres(stars["source_id"].to_numpy() // PIXEL)
    apart = np.linalg.norm(centres - unit_vectors(stars["ra"], stars["dec"]), axis=1)
    return bool((apart < chord(_REACH)).all())


def cut(span: range, shares: int) -> list[range]:
    shares = min(shares, len(span))
    edges = (span.start + len(span) * i // shares for i in range(shares + 1))
    return [range(*ends) for ends in pairwise(edges)]


def _centres(pixels: NDArray) -> NDArray:
    import healpy

    return np.stack(healpy.pix2vec(_NSIDE, pixels, nest=True), axis=-1)
