"""A calibration of the tip with its whole error budget, and its stored form."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

from firstrung.errors import InputError
from firstrung.settings import without_unit
from firstrung.stored import MaybeFinite, Stored, typed
from firstrung.tip.field.result import FieldFit
from firstrung.tip.result import flattened

# Freedman 2021: H0 in km/s/Mpc, and the tip on which it rests.
HUBBLE_CONSTANT, HUBBLE_TIP = 69.8, -4.043

Pair = tuple[float, float]


def hubble_constant(tip: float) -> float:
    """H0 of the TRGB distance ladder, if nothing changes but the tip's luminosity."""
    return HUBBLE_CONSTANT * 10 ** (0.2 * (without_unit(tip, "mag") - HUBBLE_TIP))


@dataclass(frozen=True)
class Line:
    """One prior's part of the tip's error, in mag.

    Attributes:
        method: The prior's source.
        shifts: Of the tip, when the prior's mean is one error lower and one higher.
        prior: Its mean and standard deviation.
        fitted: Those of the posterior, if the stars have a say in the parameter.
    """

    name: str
    error: MaybeFinite
    method: str
    shifts: list[MaybeFinite]
    prior: Pair | None = None
    fitted: Pair | None = None


@dataclass(frozen=True)
class Calibration(Stored):
    """The tip's posterior median, its errors, and the model behind it.

    A file of format version 1 holds a profile's middle less a `bias`, and errors from
    refits. It has no interval, colour or posterior, and its variants are tips.

    Attributes:
        fit: The maximum of the posterior.
        model: The most probable parameters at the median tip.
        statistical: The stars' part of the error.
        lines: Each prior's part. In a lopsided posterior they exceed `systematic`.
        variants: Shifts of the tip when stars are left out. They are not in the total.
        interval: The central 68% of the posterior. `total` is half its width.
        colour: The mean V−I of the stars at the tip.
        posterior: Tips, and the density at each.
    """

    FORMAT = "firstrung-calibration"
    FORMAT_VERSION = 2

    fit: FieldFit
    model: dict[str, float]
    statistical: float
    lines: list[Line]
    variants: dict[str, MaybeFinite] = field(default_factory=dict)
    interval: Pair | None = None
    colour: float | None = None
    posterior: tuple[list[float], list[float]] | None = None
    bias: float = 0.0

    def __post_init__(self) -> None:
        if lacking := sorted(self.fit.parameters.keys() - self.model.keys()):
            raise InputError(f"its model lacks {', '.join(lacking)}")

    @property
    def tip(self) -> float:
        return self.model["tip"] - self.bias

    @property
    def shape(self) -> dict[str, float]:
        """The tip holds for these α, β and γ; a galaxy's must be fitted with them."""
        return {name: self.model[name] for name in ("alpha", "beta", "gamma")}

    @property
    def systematic(self) -> float:
        if self.interval:
            half = (self.interval[1] - self.interval[0]) / 2
            return math.sqrt(max(half**2 - self.statistical**2, 0))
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
        known = {n: v for n, v in super().contents().items() if v is not None}
        known["lines"] = [
            {n: v for n, v in line.items() if v is not None} for line in known["lines"]
        ]
        derived |= {"shape": self.shape} if self.interval else {}
        return derived | known | {"fit": self.fit.contents()}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | ({} if self.interval else {"format_version": 1})

    @classmethod
    def from_contents(cls, contents: dict[str, Any]) -> Self:
        return typed(cls, contents | {"fit": flattened(contents.get("fit"))})
