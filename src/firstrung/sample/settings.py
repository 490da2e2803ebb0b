"""Settings: the cuts that make a sample of giants."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from firstrung.sample.colour import ColourCorrection
from firstrung.sample.selection import LI2022, Selection
from firstrung.settings import Mag, MagRange, Mas, Range, Section, in_unit

# Giants are up to this much fainter in G than in I: the paper's margin.
G_MINUS_I = 1.3
# What the calibration of Gaia's synthetic photometry adds to its errors, in mag.
ERROR_FLOOR = 0.01


class Cuts(Section):
    """The settings under `giants.cuts`."""

    mag_range: MagRange | None = None
    """Limits on dereddened I. Default: 8.6 to 11.7, or a selected table's own."""
    abs_range: MagRange | None = None
    """Limits on nominal absolute magnitude. Default: −5 to −3, or the table's own."""
    max_mag_error: Mag = Field(default=0.5, gt=0)
    """The largest error of I."""
    max_parallax_error: Mas = Field(default=0.5, gt=0)
    """The largest parallax error, in mas."""
    max_ruwe: PositiveFloat | None = None
    """The largest RUWE; 1.4 is usual."""
    colour_range: Annotated[Range, in_unit("mag")] | None = None
    """Limits on dereddened V−I."""
    masks: tuple[Literal["globular_clusters", "magellanic_clouds"], ...] = ()
    """Parts of the sky to leave out."""
    colour_correction: ColourCorrection | None = None
    """A colour term of the tip to take out of I; `{}` gives Jang & Lee's."""

    def window(self, usual: Selection = LI2022) -> Selection:
        """The two ranges, with that of `usual` for one that is left out."""
        return Selection(
            self.mag_range or usual.mag_range, self.abs_range or usual.abs_range
        )
