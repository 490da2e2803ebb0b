"""What a search for the maximum finds."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

from firstrung.stored import MaybeFinite

# The fall in ln L that ends a 68% interval.
ONE_SIGMA_DROP = 0.5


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


@dataclass(frozen=True, kw_only=True)
class Maximum:
    """The maximum of a likelihood; `maximum[name]` is a parameter's `Estimate`.

    Attributes:
        log_likelihood: Natural logarithm, without any prior.
        converged: The search ended at a maximum that lies inside all bounds.
        usable: The parameter sought is a result, though another may be at a bound.
        problems: Why the fit has not converged.
        notes: What else a reader must know, such as a second maximum.
        covariance: From the Hessian, by the names of two free parameters.
        interval_drop: The fall in ln L that ends the intervals.
    """

    log_likelihood: MaybeFinite
    converged: bool
    parameters: dict[str, Estimate]
    usable: bool = True
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    covariance: dict[str, dict[str, float]] = field(default_factory=dict)
    interval_drop: float = ONE_SIGMA_DROP

    def __getitem__(self, name: str) -> Estimate:
        return self.parameters[name]

    @property
    def values(self) -> dict[str, float]:
        return {name: estimate.value for name, estimate in self.parameters.items()}

    @property
    def fixed(self) -> dict[str, float]:
        return {name: self[name].value for name in self.parameters if self[name].fixed}

    def with_note(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])

    def refused(self, problem: str) -> Self:
        """The same maximum, as no result."""
        problems = [*self.problems, problem]
        return replace(self, converged=False, usable=False, problems=problems)

    def describe(self, data: str) -> str:
        """A table of the estimates, for a fit to `data`."""
        lines = []
        if not self.converged:
            verdict = "NOT CONVERGED" if self.usable else "NO RESULT"
            lines += [f"{verdict}: {problem}" for problem in self.problems]
        lines.append(f"{data}, ln L = {self.log_likelihood:.2f}")
        width = max(16, *map(len, self.parameters))
        level = math.erf(math.sqrt(self.interval_drop))
        lines.append(
            f"{'':{width}}{'value':>9}   {f'{level:.0%} interval':^20}   Hessian error"
        )
        lines += [f"{name:{width}}{_line(self[name])}" for name in self.parameters]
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
