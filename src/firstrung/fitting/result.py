"""The result of a fit, and its stored form."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from firstrung.errors import FitError
from firstrung.files import PathLike, read_json, write_json

FORMAT = "firstrung-fit"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Estimate:
    """A parameter's value, Hessian error and 68% profile interval.

    What was not, or could not be, measured is None. An interval that reaches the
    parameter's bound ends there, and the fit's notes say so.
    """

    value: float
    error: float | None = None
    lower: float | None = None
    upper: float | None = None
    fixed: bool = False
    at_bound: bool = False

    @property
    def half_width(self) -> float | None:
        """Half the profile interval; without one, the Hessian error."""
        if self.lower is None or self.upper is None:
            return self.error
        return (self.upper - self.lower) / 2


@dataclass(frozen=True)
class Fit:
    """A maximum-likelihood fit of field giants or of a galaxy.

    Attributes:
        log_likelihood: Natural logarithm, without any prior.
        converged: The search ended at a maximum that lies inside all bounds.
        usable: The tip is a result, though another parameter may be at a bound.
        problems: Why the fit has not converged.
        notes: What else a reader must know, such as excluded stars or a second maximum.
        covariance: From the Hessian, by the names of two free parameters.
        details: What was fitted and how: selection, density law, window, truth.
    """

    n_stars: int
    log_likelihood: float
    converged: bool
    parameters: dict[str, Estimate]
    usable: bool = True
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    covariance: dict[str, dict[str, float]] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Estimate:
        return self.parameters[name]

    @property
    def values(self) -> dict[str, float]:
        return {name: estimate.value for name, estimate in self.parameters.items()}

    @property
    def fixed(self) -> dict[str, float]:
        return {name: self[name].value for name in self.parameters if self[name].fixed}

    @property
    def central_tip(self) -> tuple[float, float]:
        """The middle of the tip's interval, and its half-width scaled to one sigma."""
        tip = self["tip"]
        if tip.lower is None or tip.upper is None:
            raise FitError("this fit has no interval for the tip")
        sigmas = math.sqrt(2 * self.details.get("interval_drop", 0.5))
        return (tip.lower + tip.upper) / 2, (tip.upper - tip.lower) / 2 / sigmas

    @property
    def simulated(self) -> bool:
        return bool(self.details.get("simulated"))

    def require_usable(self, what: str) -> Self:
        if not self.usable:
            raise FitError(f"{what} gives no tip: {'; '.join(self.problems)}")
        return self

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"format": FORMAT, "format_version": FORMAT_VERSION}

    def save(self, path: PathLike) -> None:
        write_json(self.to_dict(), path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return cls.from_dict(read_json(path, FORMAT, FORMAT_VERSION))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        known = {field.name: stored[field.name] for field in fields(cls)}
        known["parameters"] = {n: Estimate(**e) for n, e in known["parameters"].items()}
        return cls(**known)

    def __str__(self) -> str:
        lines = ["SIMULATED DATA"] if self.simulated else []
        if not self.converged:
            verdict = "NOT CONVERGED" if self.usable else "NO RESULT"
            lines += [f"{verdict}: {problem}" for problem in self.problems]
        lines.append(f"{self.n_stars:,} stars, ln L = {self.log_likelihood:.2f}")
        level = math.erf(math.sqrt(self.details.get("interval_drop", 0.5)))
        lines.append(
            f"{'':16}{'value':>9}   {f'{level:.0%} interval':^20}   Hessian error"
        )
        lines += [f"{name:16}{_line(self[name])}" for name in self.parameters]
        return "\n".join(lines + [f"Note: {note}." for note in self.notes])


def load_fits(paths: Iterable[PathLike], by: str = "name") -> dict[str, Fit]:
    """Stored fits, by one of their details."""
    return {fit.details[by]: fit for fit in map(Fit.load, paths)}


def _line(estimate: Estimate) -> str:
    if estimate.fixed:
        return f"{estimate.value:9.4f}   {'fixed':^20}".rstrip()
    lower, upper, error = (
        "-" if value is None else f"{value:.4f}"
        for value in (estimate.lower, estimate.upper, estimate.error)
    )
    bound = "   (at a bound)" if estimate.at_bound else ""
    return f"{estimate.value:9.4f}   {lower:>8} to {upper:>8}   {error:>8}{bound}"
