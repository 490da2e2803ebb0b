"""A fit of a galaxy's tip, with its checks and its distance."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, kl_div

from firstrung.errors import InputError
from firstrung.fitting.result import Estimate
from firstrung.settings import without_unit
from firstrung.stored import MaybeFinite
from firstrung.tip.galaxy.bands import EXTINCTION_ERROR
from firstrung.tip.result import Fit


@dataclass(frozen=True)
class Deviance:
    """The Poisson deviance of binned counts, its degrees of freedom and p-value."""

    deviance: MaybeFinite
    degrees: int
    p_value: MaybeFinite

    @classmethod
    def of(cls, found: NDArray, expected: NDArray, degrees: int) -> Self:
        deviance = 2 * float(kl_div(found, expected).sum())
        return cls(deviance, degrees, float(chdtrc(degrees, deviance)))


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
        tip_with_free_slopes: Only in a fit that was stored by release 0.1.0.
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
        if self.model == "paper":
            return text
        return text.replace("Hessian error", "   error", 1)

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
