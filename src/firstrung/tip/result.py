"""What fits of field giants and of galaxies share, and their stored form."""

from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Self

from firstrung.errors import FitError, InputError
from firstrung.files import PathLike
from firstrung.fitting.result import Maximum
from firstrung.stored import Stored, typed

# The keys of a stored fit that stand outside its `details`.
_OUTER = (
    "n_stars",
    "log_likelihood",
    "converged",
    "parameters",
    "usable",
    "problems",
    "notes",
    "covariance",
)


@dataclass(frozen=True)
class Refusal(Stored):
    """What the workflow stores for a reference galaxy that gives no fit."""

    FORMAT = "firstrung-refusal"

    reason: str


@dataclass(frozen=True, kw_only=True)
class Fit(Maximum, Stored):
    """A maximum-likelihood fit of the tip. `load` gives a FieldFit or a GalaxyFit.

    Attributes:
        truth: The parameters from which `simulated` stars were drawn.
        name: What the workflow's tables call this fit.
    """

    FORMAT = "firstrung-fit"

    n_stars: int
    simulated: bool = False
    truth: dict[str, float] | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        needed = {"tip", "alpha", "beta", "gamma", *self.covariance}
        if lacking := sorted(needed - self.parameters.keys()):
            raise InputError(f"its parameters lack {', '.join(lacking)}")

    @property
    def details(self) -> dict[str, Any]:
        """A copy of the attributes as they are stored, without those at a default."""
        return self.contents()["details"]

    def contents(self) -> dict[str, Any]:
        plain = super().contents()
        outer = {name: plain.pop(name) for name in _OUTER}
        usual = {one.name: one.default for one in fields(self)}
        return outer | {"details": {n: v for n, v in plain.items() if v != usual[n]}}

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Raises `FitError`, with the reason, if the file holds a `Refusal`."""
        try:
            return super().load(path)
        except InputError:
            with suppress(InputError):
                raise FitError(Refusal.load(path).reason) from None
            raise

    @classmethod
    def from_contents(cls, contents: dict[str, Any]) -> Self:
        # Both kinds import this module.
        from firstrung.tip.field.result import FieldFit
        from firstrung.tip.galaxy.result import GalaxyFit

        flat = flattened(contents)
        either: Any = FieldFit if {"density", "selection"} & set(flat) else GalaxyFit
        return typed(either if cls is Fit else cls, flat)

    def require_usable(self, what: str) -> Self:
        if not self.usable:
            raise FitError(f"{what} gives no tip: {'; '.join(self.problems)}")
        return self

    def __str__(self) -> str:
        stamp = "SIMULATED DATA\n" * self.simulated
        return stamp + self.describe(f"{self.n_stars:,} stars")


def flattened(contents: Any) -> dict[str, Any]:
    """A stored fit, with its `details` among its other keys."""
    if not isinstance(contents, dict) or not isinstance(contents.get("details"), dict):
        raise InputError("it lacks the details of the fit")
    flat = contents["details"] | contents
    if inner := flat.get("populations"):
        flat["populations"] = flattened(inner)
    return flat
