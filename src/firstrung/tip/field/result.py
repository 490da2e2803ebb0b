"""A fit of the Milky Way's field giants, and its stored form."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from firstrung.files import PathLike
from firstrung.fitting.parameters import GaussianPrior
from firstrung.sample.selection import Selection
from firstrung.stored import MaybeFinite
from firstrung.tip.populations.limits import Limits
from firstrung.tip.result import Fit

# The p-value at which a model is taken not to fit.
REJECTED = 0.01


@dataclass(frozen=True)
class PriorTest:
    """Whether the giants agree with a prior of this `mean`, and the tip either way."""

    chi_squared: MaybeFinite
    p_value: MaybeFinite
    mean: dict[str, float]
    tip_with: float | None
    tip_without: float | None


@dataclass(frozen=True, kw_only=True)
class FieldFit(Fit):
    """A fit of the Milky Way's field giants.

    Attributes:
        density: The name of the density law.
        excluded: The number of rows that were left out, by reason.
        prior_test: Only in a calibration of format version 1.
        goodness_of_fit: The p-values, if the fit was tested.
        limits: The further cuts that the populations' model allowed for.
        populations: That model's fit, if the stars reject this one, the paper's.
    """

    density: str
    selection: Selection
    excluded: dict[str, int]
    prior: GaussianPrior | None
    # With no default, these three are always stored.
    interval_drop: float = field()
    simulated: bool = field()
    truth: dict[str, float] | None = field()
    prior_test: PriorTest | None = None
    goodness_of_fit: dict[str, float] | None = None
    limits: Limits | None = None
    populations: "FieldFit | None" = None

    @property
    def model(self) -> str:
        return "populations" if self.limits else "paper"

    @property
    def rejected(self) -> bool:
        """Whether the goodness of fit was tested, and failed."""
        return (self.goodness_of_fit or {}).get("all", 1.0) <= REJECTED

    def contents(self) -> dict[str, Any]:
        plain = super().contents()
        if self.populations:
            plain["details"]["populations"] = self.populations.contents()
        return plain

    def __str__(self) -> str:
        lines = super().__str__().splitlines()
        if self.rejected:
            row = next(i for i, line in enumerate(lines) if line.startswith("tip "))
            lines[row] += "   (THE MODEL DOES NOT FIT)"
        if other := self.populations:
            tip = other["tip"]
            found = f"no result: {'; '.join(other.problems)}"
            if other.usable:
                found = f"tip {tip.value:.3f} ({tip.lower:.3f} to {tip.upper:.3f})"
            lines.append(f"With --model populations, {other.n_stars:,} stars: {found}")
            lines += [f"  Note: {x}." for x in other.notes if x not in self.notes]
        return "\n".join(lines)


def load_fits(paths: Iterable[PathLike]) -> dict[str, FieldFit]:
    """Stored fits by name; those without one, by density law."""
    return {fit.name or fit.density: fit for fit in map(FieldFit.load, paths)}
