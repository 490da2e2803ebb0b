"""The TGAS × 2MASS sample of Anderson et al. 2018."""

from typing import Any

import numpy as np

from firstrung.archives.adql import ASTROMETRY, TMASS_COLUMNS
from firstrung.sample.cut_flow import CutFlow, Sample
from firstrung.tables.read import standardise


def select_tgas(table: Any) -> Sample:
    """The paper's cuts on the archive's join. `mag` is observed J, `colour` J−Ks.

    Its last cut, to the footprint of the dust map, is made where the map is read.
    """
    rows = standardise(table, [*ASTROMETRY, *TMASS_COLUMNS], source="tgas")
    j, j_error, ks, ks_error = (rows[name] for name in TMASS_COLUMNS)
    flow = CutFlow.of(rows).then(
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
    stars.attrs = {
        "simulated": False,
        **rows.attrs,
        "bands": {"mag": "J", "colour": "J-Ks"},
        "shared_band": {"colour": 1},
    }
    return Sample(stars[flow.survivors()].reset_index(drop=True), flow)
