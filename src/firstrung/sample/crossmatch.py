"""Matching stars to a catalogue on disk, as CDS XMatch does to its own."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from firstrung.archives.apass import at_apass_epoch, standard_apass
from firstrung.archives.criteria import Match
from firstrung.numerics.sphere import chord, unit_vectors
from firstrung.numerics.threads import thread_count


def nearest(
    stars: NDArray, catalogue: NDArray, radius: float
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Pair unit vectors, (n, 3), with their nearest of (m, 3), within `radius` arcsec.

    Returns the pairs' rows in each, and their separations in arcsec. A star without a
    counterpart has no pair, and two stars may share one.
    """
    first, second = _by_region(stars), _by_region(catalogue)
    tree = KDTree(catalogue[second], 32, balanced_tree=False, compact_nodes=False)
    distance, found = tree.query(
        stars[first],
        2,
        distance_upper_bound=chord(radius / 3600),
        workers=thread_count(),
    )
    best, runner_up = np.append(second, -1)[found.T]
    # Of two entries at one position take the earlier, as stilts does.
    best = np.where(distance[:, 0] == distance[:, 1], np.minimum(best, runner_up), best)
    row, chords = np.full(len(stars), -1), np.empty(len(stars))
    row[first], chords[first] = best, distance[:, 0]
    star = np.flatnonzero(row >= 0)
    return star, row[star], 3600 * np.degrees(2 * np.arcsin(chords[star] / 2))


def _by_region(vectors: NDArray) -> NDArray[np.intp]:
    """The rows that have a position, neighbours together, so that the cache serves."""
    rows = np.flatnonzero(np.isfinite(vectors[:, 0]))
    x, y, z = (19.99 * (vectors[rows] + 1)).astype(np.uint16).T
    return rows[np.argsort(1600 * z + 40 * y + x, kind="stable")]


def crossmatch(gaia: Any, apass: Any, match: Match) -> pd.DataFrame:
    """`source_id`, `angdist` (arcsec) and `standard_apass` columns of each match."""
    identifiers, vectors, _ = at_apass_epoch(gaia, match)
    sources = standard_apass(apass, "raj2000", "dej2000")
    star, row, separation = nearest(
        vectors, unit_vectors(sources["raj2000"], sources["dej2000"]), match.radius
    )
    matches = sources.iloc[row].reset_index(drop=True)
    matches.insert(0, "angdist", separation)
    matches.insert(0, "source_id", identifiers.array[star])
    return matches
