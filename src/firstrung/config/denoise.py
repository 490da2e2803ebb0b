"""Settings: parallax de-noising."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from firstrung.settings import File, Name, Section

Components = PositiveInt | Literal["auto"]


class Options(Section):
    """How one catalogue is de-noised and scored."""

    components: Components | None = None
    """In place of `denoise.components`."""
    error_scale: PositiveFloat | Literal["auto"] | None = None
    """Multiplies parallax errors; `auto` estimates it. Else 1, or the `prior`'s."""
    error_floor: NonNegativeFloat | None = None
    """Added to every parallax error in quadrature (mas). Else 0, or the `prior`'s."""
    proper_motion: bool = False
    """Use proper motions as further information."""
    context: bool = False
    """Use apparent magnitude and latitude too; the prior then suits one survey."""
    paper: bool = False
    """As the paper: diagonal noise, no regulariser or damping, 0.01 to 100 mas."""
    prior: File | None = None
    """A stored prior to apply, in place of a fit."""
    same_bands: bool = False
    """Vouch that `prior` is like the catalogue in dust, and in any unnamed bands."""
    shards: PositiveInt | None = None
    """Jobs that share the posteriors; else one for each `denoise.stars_per_shard`."""
    pdfs: bool = False
    """Also write every star's posterior on a common grid: 4 kB a star."""
    later_parallaxes: File | None = None
    """Better parallaxes by source_id, to score the result against. Never fitted to."""
    later_columns: dict[str, str] = {}
    """Its column for `source_id`, `parallax` or `parallax_error`, if not recognised."""

    @model_validator(mode="after")
    def _every_option_acts(self) -> Self:
        if self.prior and (self.components or self.error_scale == "auto"):
            raise ValueError(
                "`components` and `auto` have no effect on a stored `prior`"
            )
        return self


class Hipparcos(Options):
    enabled: bool = True
    """De-noise the real Hipparcos 2 catalogue, in B−V and Hp."""


class TableOptions(Options):
    columns: dict[str, str] = {}
    """The column for a standard name, as in `{mag: Jmag, colour: Jmag-Kmag}`."""
    bands: dict[str, str] = {}
    """The band of a column whose name does not tell, as in `{mag: J, colour: J-Ks}`."""
    extra_colours: tuple[str, ...] = ()
    """Further colours, each a column or two bands, as in `[J-H]`."""
    extinction: dict[str, float] = {}
    """Of `mag` and `colour` per unit of reddening; known already for J, Ks, V and I."""


class Catalogue(TableOptions):
    table: File
    """The user's stars, with parallax, parallax_error, mag and colour."""
    dust_map: File | None = None
    """A Bayestar 2015 file. Without one, the photometry is used as it is."""


class Dust(Section):
    rounds: PositiveInt = 10
    """How many times the map is read and the prior fitted again."""
    quantile: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The quantile of each distance posterior at which the map is read."""


class Denoise(Section):
    enabled: bool = True
    """With false, nothing is de-noised."""
    components: Components = 128
    """Gaussians in the prior, or `auto` to choose by held-out likelihood."""
    simulated_stars: Annotated[int, Field(ge=1000)] = 100_000
    """The size of the simulated TGAS sky, of which the map covers three quarters."""
    stars_per_shard: PositiveInt = 1_000_000
    """The share of one posterior job. A user's file counts as 100 bytes a star."""
    scale_length: PositiveFloat = 1.35
    """Of the exponentially declining density prior, shown for comparison (kpc)."""
    cluster_width: Annotated[float, Field(gt=0, le=10)] = 1.0
    """The side of the box around M67 (degrees)."""
    dust: Dust = Dust()
    tgas: TableOptions = TableOptions()
    hipparcos: Hipparcos = Hipparcos()
    catalogues: dict[Name, Catalogue] = {}
    """Users' own catalogues. Results go to `denoise/<name>/`."""

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        for name in self.catalogues:
            if name.lower() in ("tgas", "hipparcos"):
                raise ValueError(f"catalogues: the name {name} is taken")
        return self
