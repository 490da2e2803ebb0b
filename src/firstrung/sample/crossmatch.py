"""Matching stars to a catalogue on disk, as CDS XMatch does to its own."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from firstrung.sample.sphere import chord, moved, unit_vectors
from firstrung.threads import thread_count


def nearest(
    stars: NDArray, catalogue: NDArray, radius: float
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Pair unit vectors, (n, 3), with their nearest of (m, 3), within `radius` arcsec.

    Returns the pairs' rows in each, and their separations in arcsec. A star without a
    counterpart has no pair, and two stars may share one.
    """
    first, second = (np.flatnonzero(np.isfinite(x[:, 0])) for x in (stars, catalogue))
    tree = KDTree(catalogue[second], 32, balanced_tree=False, compact_nodes=False)
    distance, row = tree.query(
        stars[first], distance_upper_bound=chord(radius / 3600), workers=thread_count()
    )
    found = np.isfinite(distance)
    separation = 3600 * np.degrees(2 * np.arcsin(distance[found] / 2))
    return first[found], second[row[found]], separation


def crossmatch(
    stars: pd.DataFrame, catalogue: pd.DataFrame, *, radius: float, years: float
) -> pd.DataFrame:
    """`source_id`, `angdist` (arcsec) and the catalogue's columns, for each match.

    `stars` are first moved by `years` of proper motion. The catalogue's positions are
    `raj2000` and `dej2000`.
    """
    star, row, separation = nearest(
        moved(stars["ra"], stars["dec"], stars["pmra"], stars["pmdec"], years),
        unit_vectors(catalogue["raj2000"], catalogue["dej2000"]),
        radius,
    )
    matches = catalogue.iloc[row].reset_index(drop=True)
    matches.insert(0, "angdist", separation)
    matches.insert(0, "source_id", stars["source_id"].array[star])
    return matches
