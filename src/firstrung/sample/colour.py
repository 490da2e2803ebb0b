"""Taking the colour dependence of the tip out of the magnitudes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from firstrung.errors import InputError
from firstrung.sample.selection import Selection


@dataclass(frozen=True)
class ColourCorrection:
    """The tip is fainter by linear x + quadratic x² at V−I = pivot + x.

    The defaults are those of Jang & Lee (2017, ApJ 835, 28). After the correction, a
    fit gives the tip at the pivot.
    """

    linear: float = -0.007
    quadratic: float = 0.091
    pivot: float = 1.5

    def shift(self, colour: ArrayLike) -> NDArray[np.float64]:
        x = np.asarray(colour) - self.pivot
        return x * (self.linear + self.quadratic * x)

    def apply(self, stars: pd.DataFrame) -> pd.DataFrame:
        """Correct `mag`; and `mag_error` too, where `colour_error` is known."""
        corrected = stars.assign(mag=stars["mag"] - self.shift(stars["colour"]))
        if "colour_error" in stars:
            slope = self.linear + 2 * self.quadratic * (stars["colour"] - self.pivot)
            # V−I holds the error of I, so the two do not add in plain quadrature.
            of_v = (stars["colour_error"] ** 2 - stars["mag_error"] ** 2).clip(lower=0)
            variance = ((1 + slope) * stars["mag_error"]) ** 2 + slope**2 * of_v.fillna(
                0
            )
            corrected["mag_error"] = np.sqrt(variance).where(stars["mag_error"] > 0)
        return corrected

    def narrow(self, selection: Selection, colour: ArrayLike) -> Selection:
        """The window of corrected magnitudes that `selection` fills at every colour.

        The correction moves each star's edges by that star's shift. Beyond the common
        part, stars of some colours are missing, and a fit would take that for a tip.
        """
        shift = self.shift(colour)
        least, most = float(np.nanmin(shift)), float(np.nanmax(shift))
        ranges = [
            (low - least, high - most)
            for low, high in (selection.mag_range, selection.abs_range)
        ]
        if any(low >= high for low, high in ranges):
            raise InputError(
                f"colour corrections from {least:.2f} to {most:.2f} mag leave no part "
                "of the selection complete; limit V−I with colour_range"
            )
        return Selection(*ranges)
