"""Settings: how one field of a galaxy is read, cut and searched."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from firstrung.settings import Mag, Range, Section, in_unit

# A tip needs this many magnitudes of photometry below it. With less, it may be the
# onset of the asymptotic giants, or where the table was cut.
LEAST_DEPTH = 0.3
GUESS_REACH = 0.5
MAX_BOOTSTRAP = 100_000

Degrees = Annotated[float, in_unit("deg")]


class Mask(Section):
    """An ellipse whose stars are left out, on the sky or on the image."""

    centre: tuple[float, float]
    """RA and declination in degrees; or x and y, if `unit` is `pixel`."""
    radius: PositiveFloat
    """The semi-major axis."""
    unit: Literal["arcmin", "pixel"] = "arcmin"
    """Of `radius`. `pixel` takes the stars' `x` and `y`, not `ra` and `dec`."""
    axis_ratio: float = Field(default=1.0, gt=0, le=1)
    """The minor axis over the major."""
    angle: Degrees = 0.0
    """Of the major axis, in degrees from north through east, or from y towards −x."""


class FieldSettings(Section):
    columns: dict[str, str] = Field(default={})
    """The column to take for a quantity, as in `mag: F814W`."""
    blue_band: Literal["F606W", "F555W", "F475W", "V", "F150W"] | None = None
    """The colour's other band, if the table does not tell it."""
    guess: Mag | None = None
    """The tip to within 0.5 mag. Without it the whole table is searched."""
    window: Mag = Field(default=1.0, ge=LEAST_DEPTH, le=3)
    """Stars within this of the tip measure it."""
    colour_range: Annotated[Range, in_unit("mag")] | None = None
    """Keep only the stars between these dereddened colours."""
    extinction: Annotated[Mag, Field(ge=0, lt=10)] | None = None
    """Subtracted from every magnitude. Default: from the position, or else 0."""
    reddening: Annotated[Mag, Field(ge=0, lt=10)] | None = None
    """Subtracted from every colour. Default: looked up with the extinction, or 0."""
    ra: Annotated[Degrees, Field(ge=0, le=360)] | None = None
    """With `dec`, where the extinction is looked up on the SFD map, in degrees."""
    dec: Annotated[Degrees, Field(ge=-90, le=90)] | None = None
    """See `ra`."""
    max_sharpness: PositiveFloat | None = None
    """The largest absolute sharpness in a band. Default: none, or 0.2 for DOLPHOT."""
    max_crowding: PositiveFloat | None = None
    """The largest crowding in each band, in mag. Default: none, or 0.4 for DOLPHOT."""
    min_snr: Annotated[float, Field(ge=0)] | None = None
    """The least signal to noise in each band. Default: none, or 4 for DOLPHOT."""
    mask: Mask | None = None
    """Leave out the stars in an ellipse, such as the disc."""
    mask_young: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Leave out the places where blue stars exceed this share of their peak density."""

    @property
    def dust_position(self) -> tuple[float, float] | None:
        """Where to look up the extinction; None if that is given, or no place is."""
        if self.extinction is not None or self.ra is None or self.dec is None:
            return None
        return self.ra, self.dec

    @model_validator(mode="after")
    def _whole_position(self) -> Self:
        if (self.ra is None) != (self.dec is None):
            raise ValueError("a position takes both ra and dec")
        return self
