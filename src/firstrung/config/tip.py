"""Settings: the fits of the field giants."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, field_validator

from firstrung.branch.typical import DENSITY, SLOPE
from firstrung.settings import Section
from firstrung.tip.calibration.settings import Systematics

Beta = Annotated[float, Field(ge=0, le=3)]
Mocks = Annotated[int, Field(ge=30)]


class Recovery(Section):
    mocks: int = Field(default=16, ge=4)
    """Mocks in each test of coverage. A result needs about 1,000."""
    own_mocks: int = Field(default=16, ge=4)
    """Mocks of the calibration's own model, which calibrate its interval."""
    stars: int | None = Field(default=None, ge=100)
    """Stars in a mock, but for the calibration's own. Default: as in the sample."""
    shards: PositiveInt = 1
    """The jobs among which the mocks are shared. Results do not depend on it."""


class Posterior(Section):
    walkers: int = Field(default=16, ge=4)
    """emcee's walkers."""
    max_steps: int = Field(default=200, ge=20)
    """The chain stops here, if it has not converged. That takes a few thousand."""


class Calibration(Section):
    enabled: bool = True
    """Run this project's recipe and its checks, beside the paper's."""
    shape_prior: Literal["auto", "galaxies", "none"] = "auto"
    """Fit α, β and γ under a prior from the reference galaxies, or freely. `auto` takes
    the prior unless the giants contradict it, at p < 0.01."""
    densities: tuple[str, ...] = Field(
        default=("exponential", "two-component", "disc-halo"), min_length=1
    )
    """The density laws to compare."""
    goodness_mocks: Mocks = 50
    """Mocks behind each goodness-of-fit p-value."""
    budget: Systematics = Systematics()
    recovery: Recovery = Recovery()
    posterior: Posterior = Posterior()


class Tip(Section):
    betas: Literal["galaxies"] | tuple[Beta, ...] = "galaxies"
    """The fixed values of β; or each reference galaxy's, with that galaxy's slopes."""
    alpha: float | None = Field(default=SLOPE, ge=0, le=2)
    """The slope below the tip in the paper's recipe; `null` fits it."""
    gamma: float | None = Field(default=SLOPE, ge=0, le=6)
    """The slope above the tip in the paper's recipe; `null` fits it."""
    density: str = DENSITY
    """The density law in the paper's recipe."""
    parallax_offset: float = Field(default=0.0, ge=-0.03, le=0.03)
    """Observed minus true parallax, in mas, as a term of the model in both recipes."""
    calibration: Calibration = Calibration()

    @field_validator("betas", mode="before")
    @classmethod
    def _is_a_list(cls, betas: object) -> object:
        if betas != "galaxies" and not isinstance(betas, list | tuple):
            raise ValueError("must be a list of numbers, or the word galaxies")
        return betas
