"""Named zero points: the tip's absolute magnitude, and the fits for which it holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from firstrung.errors import InputError
from firstrung.settings import without_unit
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.galaxy.bands import PIVOT, system_of
from firstrung.tip.galaxy.result import GalaxyFit

# M = M₀ + a x² + b x, with x = colour − pivot: M₀, a, b and the pivot, by colour.
LAWS = {
    "jang-lee": {
        "V-I": (-4.016, 0.091, -0.007, 1.5),
        "F606W-F814W": (-4.015, 0.159, -0.047, 1.1),
        "F555W-F814W": (-4.011, 0.116, -0.043, 1.6),
    },
    "rizzi": {
        "V-I": (-4.05, 0.0, 0.217, 1.6),
        "F606W-F814W": (-4.06, 0.0, 0.20, 1.23),
        "F555W-F814W": (-4.06, 0.0, 0.15, 1.74),
    },
}
_AUTHORS = {"jang-lee": "Jang & Lee 2017", "rizzi": "Rizzi et al. 2007"}
# Our allowance for a published law: 0.06 mag for its distance scale, and 0.05 for an
# edge that its authors measured in another way.
LAW_ERROR = math.hypot(0.06, 0.05)


@dataclass(frozen=True)
class ZeroPoint:
    """The tip's absolute magnitude, made by `published`, `milky_way` or `anchor`.

    Attributes:
        absolute, error: The tip's absolute magnitude at a V−I of 1.5, or its like.
        system: The band for which it holds; F814W stands for I too.
        shape: What was held of α, β and γ when it was fitted; None if it is published.
        model: The model with which a galaxy must then be fitted.
    """

    name: str
    absolute: float
    error: float
    system: str = "F814W"
    shape: dict[str, float] | None = None
    model: Literal["diagram", "paper"] = "diagram"
    priors: dict[str, tuple[float, float]] = field(default_factory=dict)
    law: str | None = None
    simulated: bool = False

    @classmethod
    def published(cls, law: str) -> Self:
        if law not in LAWS:
            raise InputError(
                f"no published zero point is named {law!r}; choose {' or '.join(LAWS)}"
            )
        return cls(_AUTHORS[law], LAWS[law]["V-I"][0], LAW_ERROR, law=law)

    @classmethod
    def milky_way(cls, calibration: Calibration) -> Self:
        """From a `Calibration`. Its tip is moved to the pivot by Jang & Lee's law."""
        _, curvature, slope, _ = LAWS["jang-lee"]["V-I"]
        redder = (calibration.colour or PIVOT) - PIVOT
        absolute = calibration.tip - (slope + curvature * redder) * redder
        return cls(
            "Milky Way",
            absolute,
            calibration.total,
            shape=dict(calibration.shape),
            simulated=calibration.fit.simulated,
        )

    @classmethod
    def anchor(
        cls, fit: GalaxyFit, modulus: float, error: float, name: str = ""
    ) -> Self:
        """From the `fit` of a galaxy whose distance modulus is known."""
        modulus, error = without_unit((modulus, error), "mag")
        tip = fit.require_usable("the anchor").cautious_tip
        if not (-6 < tip.value - modulus < -2 and 0 <= error < 1):
            raise InputError(
                f"{modulus:g} ± {error:g} is not the distance modulus, with its "
                f"error, of an anchor whose tip is at {tip.value:.2f}"
            )
        return cls(
            f"anchor {name or fit.name or fit.source}",
            tip.value - modulus,
            math.hypot(fit.anchor_error, error),
            system_of((fit.bands or {}).get("mag")),
            _held_shape(fit),
            fit.model,
            {name: prior for name, prior in fit.priors.items() if name != "tip"},
            simulated=fit.simulated,
        )

    def holding(self, fixed: Mapping[str, float] | None) -> dict[str, float]:
        """`fixed`, and the shape that this zero point needs held."""
        for name, value in (fixed or {}).items():
            if self.shape is None or name == "tip":
                continue
            if self.shape.get(name) != value:
                raise InputError(f"{name} cannot be held at {value:g}: {self._stated}")
        return {**(fixed or {}), **(self.shape or {})}

    def distance_of(self, fit: GalaxyFit) -> GalaxyFit:
        """`fit`, with its modulus and distance. It must be of this band and shape."""
        bands = fit.bands or {}
        if self.simulated and not fit.simulated:
            raise InputError(f"the zero point of {self.name} is from simulated stars")
        if system_of(bands.get("mag")) != self.system:
            raise InputError(
                f"the zero point of {self.name} is for {self.system}, and this "
                f"tip is in {system_of(bands.get('mag'))}"
            )
        alike = fit.model == self.model and _held_shape(fit) == self.shape
        if self.shape is not None and not alike:
            raise InputError(f"this tip was fitted with another shape: {self._stated}")
        absolute = self._by_law(fit, self.law) if self.law else self.absolute
        error = math.hypot(self.error, fit.edge_error)
        fit = replace(fit.with_distance(absolute, error), zero_point=self.name)
        if fit.colour is None:
            return fit.with_note(
                "with no colours, the tip is not corrected for red giants, which "
                "make it faint"
            )
        return fit

    def _by_law(self, fit: GalaxyFit, law: str) -> float:
        """The absolute magnitude of the tip, at the colour to which it refers."""
        named = LAWS[law].get((fit.bands or {}).get("colour", ""))
        if law == "jang-lee":  # The model's own law, so its tip is at the pivot.
            return named[0] if named else self.absolute
        if not named or fit.giants_colour is None:
            raise InputError(
                f"the law of {self.name} needs the diagram model, and a colour in "
                f"{', '.join(LAWS[law])}; name the blue band, or take another zero "
                "point"
            )
        at_pivot, _, slope, pivot = named
        return (
            at_pivot + slope * (fit.giants_colour - pivot) - (fit.giants_dimming or 0)
        )

    @property
    def _stated(self) -> str:
        held = ", ".join(
            f"{name} = {value:g}" for name, value in (self.shape or {}).items()
        )
        return (
            f"the zero point of {self.name} holds for the {self.model} model with "
            f"{held or 'a free shape'}"
        )


def _held_shape(fit: GalaxyFit) -> dict[str, float]:
    return {name: value for name, value in fit.fixed.items() if name != "tip"}
