"""The choices of a de-noising run, shared by the command, the config and Python."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, WrapValidator, model_validator

from firstrung.releases import ReleaseChoice
from firstrung.settings import Section, in_unit

COMPONENTS = 128
REGION_STARS = 2_000_000
SCALE_LENGTH = 1.35  # kpc, of the distance prior that results are compared with.
LEVELS = (0.025, 0.16, 0.5, 0.84, 0.975)
COLOURS = ("colour", *(f"colour_{number}" for number in range(2, 7)))


def _either(meaning: str) -> WrapValidator:
    """One message, where a plain union would give one for each of its members."""

    def check(value: Any, validate: Any) -> Any:
        try:
            return validate(value.lower() if isinstance(value, str) else value)
        except ValueError:
            raise ValueError(f"must be {meaning}, not {value}") from None

    return WrapValidator(check)


Components = Annotated[
    Annotated[int, Field(ge=1, le=2048)] | Literal["auto"], _either("1 to 2048 or auto")
]
ErrorScale = Annotated[
    Annotated[float, Field(ge=0.01, le=100)] | Literal["auto"],
    _either("0.01 to 100 or auto"),
]
ZeroPoint = Annotated[
    Annotated[float, Field(ge=-1, le=1), in_unit("mas")] | Literal["auto", "none"],
    _either("auto, none, or −1 to 1 mas"),
]
Rounds = Annotated[int, Field(ge=1, le=100)]
RegionStars = Annotated[int, Field(ge=1000)]


class Method(Section):
    components: Components | None = None
    """The most Gaussians in a mixture; `auto` goes by held-out likelihood."""
    release: ReleaseChoice = "auto"
    """Whose corrections apply: `edr3`, `dr3`, `dr4`, or `other` for none of Gaia's."""
    zero_point: ZeroPoint = "auto"
    """Subtracted from parallaxes (mas). `auto` is Gaia's; `none`, that it was done."""
    error_scale: ErrorScale | None = None
    """Multiplies parallax errors, in place of the published and the learnt factor."""
    error_floor: Annotated[float, Field(ge=0, le=100), in_unit("mas")] | None = None
    """Added to every parallax error in quadrature (mas). Else 0, or the `prior`'s."""
    colour: bool = True
    """Use the colours."""
    magnitude: bool = True
    """Use the apparent magnitude."""
    position: bool = True
    """Use the position on the sky."""
    proper_motion: bool | None = None
    """Use the proper motion. Default: if the table has it, but not with `paper`."""
    paper: bool = False
    """Anderson et al.'s method: a mixture in colour and luminosity alone."""
    context: bool = False
    """With `paper`, add apparent magnitude and Galactic latitude to its axes."""
    same_bands: bool = False
    """Vouch that `prior` is like the catalogue in dust, and in any unnamed bands."""

    @model_validator(mode="after")
    def _every_option_acts(self) -> Self:
        stored = getattr(self, "prior", None) is not None
        if stored and (self.components or self.error_scale == "auto"):
            raise ValueError(
                "the prior is already fitted; components and auto need a fit"
            )
        if self.paper and not (self.colour and self.magnitude):
            raise ValueError("the paper's method needs colour and magnitude")
        return self


class TableMethod(Method):
    columns: dict[str, str] = Field(default={})
    """The column for a standard name, as in `{mag: Jmag, colour: Jmag-Kmag}`."""
    bands: dict[Literal["mag", *COLOURS], str] = Field(default={})  # type: ignore[valid-type]
    """The band of a column whose name does not tell, as in `{mag: J, colour: J-Ks}`."""
    extra_colours: tuple[str, ...] = Field(default=(), max_length=len(COLOURS) - 1)
    """Further colours, each a column or two bands, as in `[J-H]`."""
    extinction: dict[str, float] = Field(default={})
    """Of `mag` and `colour` per unit of reddening, where the bands do not tell."""


class Dust(Section):
    rounds: Rounds = 10
    """How many times the map is read and the prior fitted again."""
    quantile: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The quantile of each distance posterior at which the map is read."""


class Options(TableMethod):
    """The keywords of the Python functions. docs/commands.md explains most."""

    prior: Any = None
    """A prior or its file, to apply in place of a fit."""
    levels: tuple[Annotated[float, Field(ge=1e-6, le=1 - 1e-6)], ...] = LEVELS
    """Of the quantiles."""
    samples: Annotated[int, Field(ge=0, le=500)] = 0
    """The number of posterior draws to add, as columns."""
    dust_map: Any = None
    """A Bayestar 2015 file."""
    dust_rounds: Rounds = Dust().rounds
    seed: Annotated[int, Field(ge=0)] = 0
    progress: bool = False

    @model_validator(mode="after")
    def _extinction_acts(self) -> Self:
        if self.extinction and not self.dust_map:
            raise ValueError("extinction ratios need a dust map")
        return self


class SkyOptions(Options):
    """The keywords of `denoise_sky`."""

    region_stars: RegionStars = REGION_STARS
    """A HEALPix pixel with more rows than this is split into four."""

    @model_validator(mode="after")
    def _suits_regions(self) -> Self:
        if self.dust_map or self.samples or self.dust_rounds != Dust().rounds:
            raise ValueError("a dust map and samples need one file as the output")
        return self
