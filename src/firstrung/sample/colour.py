"""Taking the colour dependence of the tip out of the magnitudes."""

from typing import TYPE_CHECKING

from firstrung.errors import InputError
from firstrung.sample.selection import Selection
from firstrung.settings import Mag, Section

# The config is made of this module, and loads without pandas.
if TYPE_CHECKING:
    from pandas import DataFrame, Series


class ColourCorrection(Section):
    """The tip is fainter by linear x + quadratic x² at V−I = pivot + x.

    The defaults are those of Jang & Lee (2017, ApJ 835, 28). After the correction, a
    fit gives the tip at the pivot.
    """

    linear: float = -0.007
    """The slope of the tip with V−I at the pivot."""
    quadratic: float = 0.091
    """Its curvature."""
    pivot: Mag = 1.5
    """The V−I to which the fitted tip refers."""

    def shift(self, colour: "Series") -> "Series":
        x = colour - self.pivot
        return x * (self.linear + self.quadratic * x)

    def apply(self, stars: "DataFrame") -> "DataFrame":
        """Correct `mag`; and `mag_error` too, where `colour_error` is known."""
        corrected = stars.assign(mag=stars["mag"] - self.shift(stars["colour"]))
        if "colour_error" in stars:
            of_i = stars["mag_error"]
            slope = self.linear + 2 * self.quadratic * (stars["colour"] - self.pivot)
            # V−I holds the error of I, so the two do not add in plain quadrature.
            v_variance = (stars["colour_error"] ** 2 - of_i**2).clip(lower=0).fillna(0)
            variance = ((1 + slope) * of_i) ** 2 + slope**2 * v_variance
            corrected["mag_error"] = (variance**0.5).where(of_i > 0)
        return corrected

    def narrow(self, selection: Selection, colour: "Series") -> Selection:
        """The window of corrected magnitudes that `selection` fills at every colour.

        The correction moves each star's edges by that star's shift. Beyond the common
        part, stars of some colours are missing, and a fit would take that for a tip.
        """
        least, most = self.shift(colour).agg(["min", "max"])
        ranges = [(low - least, high - most) for _, (low, high) in selection]
        if any(low >= high for low, high in ranges):
            raise InputError(
                f"colour corrections from {least:.2f} to {most:.2f} mag leave no part "
                "of the selection complete; limit V−I with colour_range"
            )
        return Selection(*ranges)
