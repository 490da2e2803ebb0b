"""The window in observed magnitude and parallax that defines a sample of giants."""

from typing import TYPE_CHECKING

from pydantic import Field

from firstrung.settings import MagRange, Section

# The config is made of this module, and loads without numpy.
if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class Selection(Section):
    """Limits on apparent magnitude, and on nominal absolute magnitude.

    A sample carries its selection as `table.attrs["selection"]`, which is `model_dump`
    of this, and the likelihood is normalised over it (Eq. 11).
    """

    mag_range: MagRange = Field(kw_only=False)
    """The limits on I within which the table is complete."""
    abs_range: MagRange = Field(default=(-5.0, -3.0), kw_only=False)
    """The limits on nominal absolute magnitude within which it is complete."""

    def __str__(self) -> str:
        ends = (*self.mag_range, *self.abs_range)
        return "mag {:.4g} to {:.4g} and nominal M {:.3g} to {:.3g}".format(*ends)

    def contains(self, mag: "ArrayLike", parallax: "ArrayLike") -> "NDArray":
        """Which stars lie inside, edges included. A missing value lies outside."""
        from firstrung.sample.nominal import inside

        return inside(mag, parallax, self.mag_range, self.abs_range)

    def admits(self, mag: "ArrayLike", parallax: "ArrayLike") -> "NDArray":
        """`contains`, and the stars that only the rounding of a table put outside.

        A table that was selected and then rounded has a few stars just beyond an edge,
        and none a little farther. They belong to the sample, and to drop them would
        thin that edge.
        """
        from firstrung.sample.nominal import inside_before_rounding

        return inside_before_rounding(mag, parallax, self.mag_range, self.abs_range)


LI2022 = Selection((8.6, 11.7))
LI2023 = Selection((8.0, 11.7))
