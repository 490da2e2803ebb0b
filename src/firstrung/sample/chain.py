"""The workflow's steps from raw catalogues to giants, in one call."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from firstrung.archives.apass import standard_apass
from firstrung.files import PathLike
from firstrung.sample import sfd, zero_point
from firstrung.sample.assembly import MIN_BP_RP, QUERIED, assemble, require_covered
from firstrung.sample.crossmatch import crossmatch
from firstrung.sample.cut_flow import CutFlow
from firstrung.sample.cuts import Cuts, apply_cuts
from firstrung.sample.photometry import from_apass
from firstrung.tables.read import read_table, standardise


def build_sample(
    gaia: Any,
    apass: PathLike | pd.DataFrame,
    maps: Sequence[PathLike],
    cuts: Cuts | None = None,
    *,
    residual_offset: bool = True,
    radius: float = 5.0,
    years: float = -4.0,
    **query: float,
) -> tuple[pd.DataFrame, CutFlow]:
    """Select giants as Li et al. 2022 do, from tables on disk or in memory.

    Args:
        gaia: EDR3 or DR3 rows, with the archive's column names.
        apass: APASS DR9 sources.
        maps: The two files of the SFD map.
        residual_offset: Whether to add Eq. 1 to the parallaxes.
        radius: Of the crossmatch, in arcsec.
        years: The epoch of APASS less that of Gaia.
        query: Other values for `max_g_mag`, `min_bp_rp` or `min_latitude`.
    """
    required = [*zero_point.REQUIRED, "pmra", "pmdec"]
    stars = standardise(gaia, required, zero_point.OPTIONAL, source="gaia")
    sources = apass if isinstance(apass, pd.DataFrame) else read_table(apass)
    catalogue = standard_apass(sources, "apass", "raj2000", "dej2000")
    matches = crossmatch(stars, catalogue, radius=radius, years=years)
    joined, earlier = assemble(
        zero_point.correct_parallaxes(stars, residual=residual_offset),
        from_apass(matches),
        sfd.reddening_table(stars, maps),
        **query,
    )
    giants, flow = apply_cuts(joined, cuts or Cuts(), earlier)
    min_bp_rp = query.get("min_bp_rp", MIN_BP_RP)
    require_covered(joined[earlier[QUERIED]], giants.attrs["selection"], min_bp_rp)
    return giants, flow
