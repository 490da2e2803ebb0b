"""The TGAS × 2MASS sample of Anderson et al. 2018."""

import numpy as np
import pandas as pd

from firstrung.sample.cut_flow import CutFlow

ASTROMETRY = ("source_id", "ra", "dec", "parallax", "parallax_error", "pmra", "pmdec")
PHOTOMETRY = ("j_m", "j_msigcom", "ks_m", "ks_msigcom")


def select_tgas(rows: pd.DataFrame) -> tuple[pd.DataFrame, CutFlow]:
    """The paper's cuts on the archive's join. `mag` is observed J, `colour` J−Ks.

    Its last cut, to the footprint of the dust map, is made where the map is read.
    """
    j, j_error, ks, ks_error = (rows[name].astype(float) for name in PHOTOMETRY)
    flow = CutFlow.of(
        {
            "J and Ks measured": np.isfinite(j + ks),
            "Their errors positive": np.isfinite(j_error + ks_error)
            & (np.minimum(j_error, ks_error) > 0),
            "J and colour not both zero": (j != 0) | (ks != 0),
            "Parallax with a positive error": np.isfinite(rows["parallax"])
            & (rows["parallax_error"] > 0),
        }
    )
    stars = rows[list(ASTROMETRY)].assign(
        mag=j,
        mag_error=j_error,
        colour=j - ks,
        colour_error=np.hypot(j_error, ks_error),
    )
    return stars[flow.survivors()].reset_index(drop=True), flow
