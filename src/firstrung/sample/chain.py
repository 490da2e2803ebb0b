"""The workflow's steps from raw catalogues to giants, in one call."""

from collections.abc import Sequence
from typing import Any

from firstrung.archives.criteria import Limits, Match
from firstrung.files import PathLike
from firstrung.sample import zero_point
from firstrung.sample.assembly import select_giants
from firstrung.sample.crossmatch import crossmatch
from firstrung.sample.cut_flow import Sample
from firstrung.sample.photometry import from_apass
from firstrung.sample.settings import Cuts
from firstrung.sample.sfd import reddening_table
from firstrung.tables.read import standardise


def build_sample(
    gaia: Any,
    apass: Any,
    maps: Sequence[PathLike],
    cuts: Cuts | None = None,
    *,
    residual_offset: bool = True,
    radius: float = Match().radius,
    years: float = Match().years,
    **limits: float,
) -> Sample:
    """Select giants as Li et al. 2022 do, from tables on disk or in memory.

    Args:
        gaia: EDR3 or DR3 rows, with the archive's column names.
        apass: APASS DR9 sources.
        maps: The two files of the SFD map.
        residual_offset: Whether to add Eq. 1 to the parallaxes.
        radius: Of the crossmatch, in arcsec.
        years: The epoch of APASS less that of Gaia.
        limits: Other values for `max_g_mag`, `min_bp_rp` or `min_latitude`.
    """
    match = Match(radius=radius, gaia_epoch=0, apass_epoch=years)
    candidates = Limits(**limits)
    required = [*zero_point.REQUIRED, "pmra", "pmdec"]
    stars = standardise(gaia, required, ["ruwe"], source="gaia")
    return select_giants(
        zero_point.correct_parallaxes(stars, residual=residual_offset),
        from_apass(crossmatch(stars, apass, match)),
        reddening_table(stars, maps),
        cuts or Cuts(),
        candidates,
    )
