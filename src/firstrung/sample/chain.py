"""The workflow's steps from raw catalogues to giants, in one call."""

from collections.abc import Sequence
from typing import Any

from firstrung.archives.criteria import Limits, Match
from firstrung.files import PathLike
from firstrung.sample.assembly import select_giants
from firstrung.sample.crossmatch import crossmatch
from firstrung.sample.cut_flow import Sample
from firstrung.sample.photometry import from_apass
from firstrung.sample.settings import Cuts
from firstrung.sample.sfd import reddening_table
from firstrung.sample.zero_point import correct_parallaxes, read_gaia


def build_sample(
    gaia: Any,
    apass: Any,
    maps: Sequence[PathLike],
    cuts: Cuts | None = None,
    *,
    release: str = "auto",
    residual_offset: bool = True,
    radius: float = Match().radius,
    years: float | None = None,
    **limits: float,
) -> Sample:
    """Select giants as Li et al. 2022 do, from tables on disk or in memory.

    Args:
        gaia: EDR3, DR3 or DR4 rows, with the archive's column names.
        apass: APASS DR9 sources.
        maps: The two files of the SFD map.
        release: edr3, dr3 or dr4, if the columns do not tell.
        residual_offset: Whether to add Eq. 1 to the parallaxes of EDR3 and DR3.
        radius: Of the crossmatch, in arcsec.
        years: The epoch of APASS less that of Gaia. Default: by the release.
        limits: Other values for `max_g_mag`, `min_bp_rp` or `min_latitude`.
    """
    match, candidates = Match(radius=radius), Limits(**limits)
    stars, found = read_gaia(gaia, release)
    if years is None:
        match = match.replace(gaia_epoch=found.epoch)
    else:
        match = match.replace(gaia_epoch=0, apass_epoch=years)
    return select_giants(
        correct_parallaxes(stars, residual=residual_offset, release=found.name),
        from_apass(crossmatch(stars, apass, match)),
        reddening_table(stars, maps),
        cuts or Cuts(),
        candidates,
    )
