"""The pairs of bands in which a galaxy is observed, and the dust's effect on each."""

from dataclasses import dataclass

# The V−I to which the tip refers (Jang & Lee 2017).
PIVOT = 1.5
# The relative error of an extinction (Schlegel, Finkbeiner & Davis 1998).
EXTINCTION_ERROR = 0.16


@dataclass(frozen=True)
class Filters:
    """A colour, and the band of the magnitudes that go with it.

    Attributes:
        pivot: This colour of a giant whose V−I is `PIVOT`. Vega colours share their
            zero, so the model takes V−I to be colour × PIVOT / pivot.
        extinction, reddening: Of the magnitude and the colour, for an E(B−V) of 1 on
            the SFD map (Schlafly & Finkbeiner 2011; JWST's from the same law).
        mag_is_bluer: The magnitude is in the bluer of the two bands.
    """

    mag: str
    pivot: float
    extinction: float
    reddening: float
    mag_is_bluer: bool = False


FILTERS = {
    "V-I": Filters("I", PIVOT, 1.505, 1.237),
    "F606W-F814W": Filters("F814W", 1.1, 1.526, 0.945),
    "F555W-F814W": Filters("F814W", 1.6, 1.526, 1.266),
    "F475W-F814W": Filters("F814W", 2.2, 1.526, 1.742),
    "F090W-F150W": Filters("F090W", 1.4, 1.22, 0.70, mag_is_bluer=True),
}
# For the dust in front of a table that does not name its colour.
USUAL = FILTERS["F606W-F814W"]
COLOUR_OF_BAND = {
    **{name.partition("-")[0]: name for name in FILTERS if name != "F090W-F150W"},
    "F150W": "F090W-F150W",
}
# DOLPHOT's V less the instrumental magnitude, for a star of colour 1.
_TO_JOHNSON = {"F606W": 0.317, "F555W": -0.070}


def band_from_transformation(offset: float) -> str | None:
    """The blue filter whose magnitudes, at a colour of 1, are `offset` from V."""
    return next((b for b, v in _TO_JOHNSON.items() if abs(offset - v) < 0.05), None)


def system_of(band: str | None) -> str:
    """Tips in F814W and in I agree within 0.01 mag. An unnamed band is one of them."""
    return "F090W" if band == "F090W" else "F814W"
