"""Settings: the fits of the field giants."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, field_validator, model_validator

from firstrung.branch.typical import BLUEST_GIANT, DENSITY, REDDEST, SLOPE
from firstrung.settings import Range, Section
from firstrung.tip.calibration.settings import Priors

Beta = Annotated[float, Field(ge=0, le=3)]
Mocks = Annotated[int, Field(ge=30)]

# Keys that released configs hold, and what to do about each.
_REMOVED = {
    "shape_prior": "delete it, and state any other shape under `priors`",
    "budget": "give each error under `priors`, as `zero_point: {mean: 0, error: 0.01}`",
    "densities": "delete it",
    "posterior": "delete it",
    "recovery.own_mocks": "delete it",
}


class Recovery(Section):
    mocks: int = Field(default=16, ge=4)
    """Mocks in each test of the paper's fit. A result needs about 1,000."""
    stars: int | None = Field(default=None, ge=100)
    """Stars in a mock. Default: as in the sample."""
    shards: PositiveInt = 1
    """The jobs among which the mocks are shared. Results do not depend on it."""


class Calibration(Section):
    enabled: bool = True
    """Calibrate the tip with two populations, beside the paper's recipe."""
    colour_range: Range = (BLUEST_GIANT, REDDEST)
    """The dereddened V−I of the stars that it takes. Redder giants' tips are dimmer."""
    priors: Priors = Priors()
    goodness_mocks: Mocks = 50
    """Mocks behind each goodness-of-fit p-value."""
    recovery: Recovery = Recovery()

    @model_validator(mode="before")
    @classmethod
    def _has_no_removed_key(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = set(given)
        if isinstance(given.get("recovery"), dict):
            keys |= {f"recovery.{key}" for key in given["recovery"]}
        if removed := [key for key in _REMOVED if key in keys]:
            faults = (f"`{key}` is gone: {_REMOVED[key]}" for key in removed)
            raise ValueError("; ".join(faults))
        return given


class Tip(Section):
    betas: Literal["galaxies"] | tuple[Beta, ...] = "galaxies"
    """The fixed values of β; or each reference galaxy's, with that galaxy's slopes."""
    alpha: float | None = Field(default=SLOPE, ge=0, le=2)
    """The slope below the tip in the paper's recipe; `null` fits it."""
    gamma: float | None = Field(default=SLOPE, ge=0, le=6)
    """The slope above the tip in the paper's recipe; `null` fits it."""
    density: str = DENSITY
    """Of the paper's recipe: `exponential`, `two-component` or `disc-halo`."""
    parallax_offset: float = Field(default=0.0, ge=-0.03, le=0.03)
    """Observed minus true parallax, in mas: held in the paper's recipe, and added to
    the mean of the calibration's prior. Give 0.012 for a table that lacks Eq. 1."""
    calibration: Calibration = Calibration()

    @field_validator("betas", mode="before")
    @classmethod
    def _is_a_list(cls, betas: object) -> object:
        if betas != "galaxies" and not isinstance(betas, list | tuple):
            raise ValueError("must be a list of numbers, or the word galaxies")
        return betas
