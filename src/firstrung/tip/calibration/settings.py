"""Settings: the errors that are common to all the giants."""

from pydantic import Field, NonNegativeFloat

from firstrung.branch.typical import MEAN_EXTINCTION
from firstrung.settings import Mag, Mas, Section


class Systematics(Section):
    offset_error: Mas = Field(default=0.005, ge=0, le=0.02)
    """The error of the parallax zero point, in mas (Eq. 1)."""
    zero_point_error: Mag = Field(default=0.01, ge=0)
    """The error of the photometric zero point, in mag."""
    extinction_error: NonNegativeFloat = 0.16
    """The fractional error of the extinction scale."""
    mean_extinction: Mag = Field(default=MEAN_EXTINCTION, ge=0)
    """The mean A_I, for a sample that does not list its own; this is the paper's."""
