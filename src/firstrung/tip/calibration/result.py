"""A calibration of the tip with its whole error budget, and its stored form."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

from firstrung.errors import InputError
from firstrung.settings import without_unit
from firstrung.stored import MaybeFinite, Stored, typed
from firstrung.tip.result import FieldFit, flattened

# Freedman 2021: H0 in km/s/Mpc, and the tip on which it rests.
HUBBLE_CONSTANT, HUBBLE_TIP = 69.8, -4.043

# Two of a calibration's variants; the others are named for a published recipe.
EQUATION_1 = "parallaxes 12 µas smaller"
FREE_OFFSET = "fitted parallax offset"


def hubble_constant(tip: float) -> float:
    """H0 of the TRGB distance ladder, if nothing changes but the tip's luminosity."""
    return HUBBLE_CONSTANT * 10 ** (0.2 * (without_unit(tip, "mag") - HUBBLE_TIP))


@dataclass(frozen=True)
class Line:
    """One error of the tip in mag, how it was found, and each refit's shift."""

    name: str
    error: MaybeFinite
    method: str
    shifts: list[MaybeFinite]


@dataclass(frozen=True)
class Calibration(Stored):
    """The tip, its errors, and the model behind it.

    Attributes:
        fit: The maximum of the likelihood, with the 95% interval of the tip.
        model: The best parameters for a tip at the middle of that interval.
        bias: Of that middle, in mocks. It is taken out of `tip`.
        statistical: The error with the shape held.
        lines: All the other errors.
        variants: Tips under other assumptions. They explain differences from published
            values, and are not in the total.
    """

    FORMAT = "firstrung-calibration"

    fit: FieldFit
    model: dict[str, float]
    bias: float
    statistical: float
    lines: list[Line]
    variants: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if lacking := sorted(self.fit.parameters.keys() - self.model.keys()):
            raise InputError(f"its model lacks {', '.join(lacking)}")

    @property
    def tip(self) -> float:
        return self.model["tip"] - self.bias

    @property
    def systematic(self) -> float:
        return math.hypot(*(line.error for line in self.lines))

    @property
    def total(self) -> float:
        return math.hypot(self.statistical, self.systematic)

    @property
    def hubble(self) -> tuple[float, float]:
        """H0, and the part of its error that comes from the tip."""
        value = hubble_constant(self.tip)
        return value, value * 0.2 * math.log(10) * self.total

    def contents(self) -> dict[str, Any]:
        names = "tip", "systematic", "total", "hubble"
        derived = {name: getattr(self, name) for name in names}
        return derived | super().contents() | {"fit": self.fit.contents()}

    @classmethod
    def from_contents(cls, contents: dict[str, Any]) -> Self:
        return typed(cls, contents | {"fit": flattened(contents.get("fit"))})
