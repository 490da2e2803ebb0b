"""Fits of the tip, to field giants and to a galaxy, and their stored form."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

import numpy as np

from firstrung.errors import FitError, InputError
from firstrung.files import PathLike
from firstrung.fitting.parameters import GaussianPrior
from firstrung.fitting.result import Estimate, Maximum
from firstrung.sample.selection import Selection
from firstrung.settings import without_unit
from firstrung.stored import MaybeFinite, Stored, typed
from firstrung.tip.galaxy.bands import EXTINCTION_ERROR
from firstrung.tip.populations.limits import Limits

# The p-value at which a model is taken not to fit.
REJECTED = 0.01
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
        prior_test: In a calibration of format version 1.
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


@dataclass(frozen=True)
class Deviance:
    """The Poisson deviance of binned counts, its degrees of freedom and p-value."""

    deviance: MaybeFinite
    degrees: int
    p_value: MaybeFinite


@dataclass(frozen=True)
class Spread:
    """A parameter's standard deviation and 68% interval over resamplings."""

    error: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Bootstrap:
    resamplings: int
    parameters: dict[str, Spread]

    @classmethod
    def of(cls, draws: list[dict[str, float]]) -> Self:
        """From the free parameters' values in each resampling."""
        spreads = {}
        for name in draws[0]:
            values = [draw[name] for draw in draws]
            lower, upper = np.quantile(values, [0.15865, 0.84135]).tolist()
            spreads[name] = Spread(float(np.std(values)), lower, upper)
        return cls(len(draws), spreads)


@dataclass(frozen=True)
class Modulus:
    """m − M, with its error and 68% interval."""

    value: float
    error: float | None
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class Rival:
    """Another maximum of the tip's posterior, and its share of the probability."""

    tip: float
    probability: float


@dataclass(frozen=True)
class FieldRow:
    """One of a galaxy's fields: its own tip, or the reason why it has none.

    `weight` is its share in the galaxy's tip. An `outlier` disagrees with the others,
    and hardly counts.
    """

    source: str
    tip: Estimate | None
    reason: str | None
    outlier: bool
    weight: float


@dataclass(frozen=True, kw_only=True)
class GalaxyFit(Fit):
    """A fit of a galaxy's fields. Magnitudes are corrected for `extinction`.

    The tip of the diagram model is the median of its posterior. Of several fields, all
    else is their weighted mean, or is that of the weightiest.

    Attributes:
        model: "diagram", of colour and magnitude; or "paper", of magnitudes alone.
        colour: The colour to which the tip refers, in `bands`.
        giants_colour: The median colour of the giants just below the tip.
        giants_dimming: How much fainter the tip is at that colour.
        statistical_error: The tip's error without `field_scatter`.
        field_scatter: How far fields of one galaxy differ beyond their noise.
        edge_error: How far the middle of a soft edge may lie below the tip. More
            fields do not lessen it, and it counts in a named zero point's error.
        dimmed_share: The share of the giants that the galaxy's own dust or metals dim.
        window: The range of magnitude that was fitted.
        priors: Mean and standard deviation, by parameter.
        artificial_stars: Whether they gave completeness, bias and scatter.
        edge_significance: In standard deviations; None if the tip was fixed.
        contrast: The stars in the half magnitude below the tip over those above it.
        sobel_edge: The tip by an edge filter, which needs no model.
        inferred_completeness: Where half the stars are lost, and over what width.
        tip_with_free_slopes: In a stored fit of 0.1.0, before priors were narrowed.
        calibration: The tip's absolute magnitude and error, which give the distance.
    """

    source: str
    window: tuple[float, float]
    colour_range: tuple[float, float] | None
    extinction: float
    reddening: float
    priors: dict[str, tuple[float, float]]
    artificial_stars: bool
    goodness: Deviance
    edge_significance: float | None
    scatter_at_tip: float
    contrast: MaybeFinite
    sobel_edge: float
    bands: dict[str, str] | None = None
    bootstrap: Bootstrap | None = None
    inferred_completeness: tuple[float, float] | None = None
    tip_with_free_slopes: float | None = None
    calibration: tuple[float, float] | None = None
    distance_modulus: Modulus | None = None
    megaparsecs: float | None = None
    model: Literal["paper", "diagram"] = "paper"
    colour: float | None = None
    giants_colour: float | None = None
    giants_dimming: float | None = None
    statistical_error: float | None = None
    field_scatter: float | None = None
    edge_error: float = 0.0
    dimmed_share: float | None = None
    rivals: list[Rival] | None = None
    fields: list[FieldRow] | None = None
    zero_point: str | None = None

    def __str__(self) -> str:
        text = super().__str__()
        return (
            text
            if self.model == "paper"
            else text.replace("Hessian error", "   error", 1)
        )

    @property
    def extinction_error(self) -> float:
        return EXTINCTION_ERROR * self.extinction

    @property
    def resampled_tip(self) -> Spread | None:
        return self.bootstrap.parameters.get("tip") if self.bootstrap else None

    @property
    def cautious_tip(self) -> Estimate:
        """The tip, with an interval that spans the fit's and any bootstrap's."""
        tip, spread = self["tip"], self.resampled_tip
        if not spread:
            return tip
        return Estimate(
            tip.value,
            max(tip.error or 0, spread.error),
            min(tip.lower or tip.value, spread.lower),
            max(tip.upper or tip.value, spread.upper),
        )

    @property
    def anchor_error(self) -> float:
        """What this fit adds to the error of a zero point that rests on it."""
        error = self.cautious_tip.error or 0
        return math.hypot(error, self.extinction_error, self.edge_error)

    def at_known_distance(self, modulus: float, error: float, zero_point: str) -> Self:
        """An anchor. Its tip's error is in the zero point, not in its distance."""
        tip = self.cautious_tip
        spread = math.hypot(self.anchor_error, error)
        return replace(
            self,
            calibration=(tip.value - modulus, spread),
            distance_modulus=Modulus(modulus, error, modulus - error, modulus + error),
            megaparsecs=10 ** (modulus / 5 - 5),
            zero_point=zero_point,
        )

    def with_distance(self, absolute: float, error: float = 0.0) -> Self:
        """With the distance for a tip of magnitude `absolute` ± `error`.

        The modulus's error also holds that of the extinction.
        """
        absolute, error = without_unit((absolute, error), "mag")
        if not (-6 < absolute < -2 and 0 <= error < 1):
            raise InputError(
                f"the calibration, {absolute:g} ± {error:g}, is not an absolute "
                "magnitude of the tip (near -4) with its error"
            )
        tip = self.cautious_tip
        value, others = tip.value - absolute, math.hypot(error, self.extinction_error)
        lower, upper = (
            None if end is None else value + sign * math.hypot(end - tip.value, others)
            for sign, end in ((-1, tip.lower), (1, tip.upper))
        )
        total = None if tip.error is None else math.hypot(tip.error, others)
        return replace(
            self,
            calibration=(absolute, error),
            distance_modulus=Modulus(value, total, lower, upper),
            megaparsecs=10 ** (value / 5 - 5),
        )
