"""Settings: which Gaia stars are candidates, and how they are matched with APASS."""

from typing import Annotated

from pydantic import Field

from firstrung.settings import Mag, Section, in_unit


class Limits(Section):
    max_g_mag: Mag = 13.0
    """The faintest G that is downloaded."""
    min_bp_rp: Mag = 1.3
    """The bluest BP − RP that is downloaded."""
    min_latitude: Annotated[float, Field(ge=0, lt=90), in_unit("deg")] = 36.0
    """The least |b| that is downloaded, in degrees."""


class Match(Section):
    radius: Annotated[float, Field(gt=0, le=180), in_unit("arcsec")] = 5.0
    """The search radius, in arcsec."""
    gaia_epoch: Annotated[float, in_unit("yr")] | None = None
    """The epoch of the Gaia positions. Default: the release's, 2016.0 or 2017.5."""
    apass_epoch: Annotated[float, in_unit("yr")] = 2012.0
    """The epoch to which they are moved: about the middle of APASS's observations."""
