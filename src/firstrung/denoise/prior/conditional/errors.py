"""A parallax's true error, as far as it is known before any fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from firstrung.denoise.screening import column
from firstrung.errors import InputError
from firstrung.releases import RELEASES, UNTOLD
from firstrung.xd.mixture import Floats


@dataclass(frozen=True)
class Errors:
    """The true error is √((scale × quoted)² + floor²), and more for a high RUWE.

    Without a scale, Gaia's published one is used, and a factor of 1 or more that the
    network has `learnt` multiplies the result. The published scale and the factor for
    RUWE are EDR3's, so the `release` of the prior's stars says whether they apply. A
    file of version 2 has none.
    """

    scale: float | None
    floor: float
    release: str | None = None

    def __post_init__(self) -> None:
        if (self.scale is not None and self.scale <= 0) or self.floor < 0:
            raise InputError("the scale must be positive, and the floor not negative")
        if self.release and self.release not in RELEASES:
            raise InputError(f"the release {self.release} is not known")

    @property
    def learnt(self) -> bool:
        return self.scale is None

    @property
    def el_badry(self) -> bool:
        return RELEASES[self.release or UNTOLD.name].el_badry

    def applied_to(self, stars: pd.DataFrame) -> Floats:
        scale: float | Floats = self.scale or 1.0
        if self.el_badry:
            scale = (self.scale or gaia_inflation(stars)) * ruwe_inflation(stars)
        return np.hypot(scale * column(stars, "parallax_error"), self.floor)


def gaia_inflation(stars: pd.DataFrame) -> Floats:
    """True over quoted error (El-Badry, Rix & Heintz 2021, Eq. 16); 1 without G."""
    g = column(stars, "g_mag")
    bump = 0.21 * np.exp(-(((g - 12.65) / 0.9) ** 2))
    return np.fmax(bump + 1.141 + 0.004 * g - 0.00062 * g**2, 1)


def ruwe_inflation(stars: pd.DataFrame) -> Floats:
    """A poor fit's further factor: it rises at El-Badry's (2025) rate, towards 3.

    It starts at a RUWE of 1.2, below which single stars scatter.
    """
    return 3 - 2 * np.exp(-2.77 * np.fmax(column(stars, "ruwe") - 1.2, 0))
