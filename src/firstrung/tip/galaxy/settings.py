"""Settings: how one field of a galaxy is read, cut and searched."""

from typing import Annotated

from pydantic import Field

from firstrung.settings import Mag, Range, Section, in_unit

# An edge needs this many magnitudes of photometry on each side. With less, it may be
# where the table was cut.
LEAST_DEPTH = 0.3
MAX_BOOTSTRAP = 100_000


class FieldSettings(Section):
    columns: dict[str, str] = Field(default={})
    """The column to take for a quantity, as in `mag: F814W`."""
    guess: Mag | None = None
    """The tip to within 0.5 mag. Without it the whole table is searched."""
    window: Mag = Field(default=1.0, ge=LEAST_DEPTH, le=3)
    """Stars within this many magnitudes of the tip are fitted."""
    colour_range: Annotated[Range, in_unit("mag")] | None = None
    """Keep only the stars between these dereddened colours."""
    extinction: Mag = Field(default=0.0, ge=0, lt=10)
    """Subtracted from every magnitude."""
    reddening: Mag = Field(default=0.0, ge=0, lt=10)
    """Subtracted from every colour."""
