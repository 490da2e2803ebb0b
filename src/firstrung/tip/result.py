"""The result of a fit, and its stored form."""

from dataclasses import asdict, dataclass, field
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
        stored = read_json(path, FORMAT, FORMAT_VERSION)
        del stored["format"], stored["format_version"]
        estimates = {n: Estimate(**e) for n, e in stored.pop("parameters").items()}
        return cls(parameters=estimates, **stored)

    def __str__(self) -> str:
        lines = ["SIMULATED DATA"] if self.simulated else []
        if not self.converged:
            verdict = "NOT CONVERGED" if self.usable else "NO RESULT"
            lines += [f"{verdict}: {problem}" for problem in self.problems]
        lines.append(f"{self.n_stars:,} stars, ln L = {self.log_likelihood:.2f}")
        lines.append(f"{'':16}{'value':>9}   {'68% interval':^20}   Hessian error")
        lines += [f"{name:16}{_line(self[name])}" for name in self.parameters]
        return "\n".join(lines + [f"Note: {note}." for note in self.notes])


def _line(estimate: Estimate) -> str:
    if estimate.fixed:
        return f"{estimate.value:9.4f}   {'fixed':^20}".rstrip()
    lower, upper, error = (
        "-" if value is None else f"{value:.4f}"
        for value in (estimate.lower, estimate.upper, estimate.error)
    )
    bound = "   (at a bound)" if estimate.at_bound else ""
    return f"{estimate.value:9.4f}   {lower:>8} to {upper:>8}   {error:>8}{bound}"
