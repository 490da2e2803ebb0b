"""Settings: parallax de-noising."""

from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from firstrung.denoise.settings import (
    COMPONENTS,
    REGION_STARS,
    SCALE_LENGTH,
    Components,
    Dust,
    Method,
    RegionStars,
    TableMethod,
)
from firstrung.settings import File, Name, Section


class InWorkflow(Method):
    """How one catalogue is de-noised and scored."""

    prior: File | None = None
    """A stored prior to apply, in place of a fit."""
    shards: PositiveInt | None = None
    """Jobs that share the posteriors; else one for each `denoise.stars_per_shard`."""
    pdfs: bool = False
    """Also write every star's posterior on a common grid: 4 kB a star."""
    later_parallaxes: File | None = None
    """Better parallaxes by source_id, to score the result against. Never fitted to."""
    later_columns: dict[str, str] = {}
    """Its column for `source_id`, `parallax` or `parallax_error`, if not recognised."""


class Hipparcos(InWorkflow):
    enabled: bool = True
    """De-noise the real Hipparcos 2 catalogue, in B−V and Hp."""


class TgasMethod(InWorkflow, TableMethod):
    @model_validator(mode="before")
    @classmethod
    def _as_the_paper(cls, given: Any) -> Any:
        """These stars are the paper's, and so by default is the method."""
        fitted = isinstance(given, dict) and not given.get("prior")
        return {"paper": True, **given} if fitted else given


class Catalogue(InWorkflow, TableMethod):
    table: File
    """The user's stars, with parallaxes and their errors."""
    dust_map: File | None = None
    """A Bayestar 2015 file. Without one, the photometry is used as it is."""


class Sky(TableMethod):
    """More stars than one prior suits, de-noised by regions."""

    tables: tuple[str, ...] = ()
    """Files, or patterns such as `bulk/*.csv.gz`. Results go to `whole_sky/`."""
    region_stars: RegionStars = REGION_STARS
    """A HEALPix pixel with more rows than this is split into four."""
    gigabytes_per_job: PositiveFloat = 2
    """How much of the tables one job reads."""

    @field_validator("tables", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_no_dust(self) -> Self:
        if self.extinction:
            raise ValueError("extinction ratios need a dust map, and a sky has none")
        return self


class Denoise(Section):
    enabled: bool = True
    """With false, nothing is de-noised."""
    components: Components = COMPONENTS
    """Gaussians in the paper's prior, or `auto` to choose by held-out likelihood."""
    simulated_stars: Annotated[int, Field(ge=1000)] = 100_000
    """The size of the simulated TGAS sky, of which the map covers three quarters."""
    stars_per_shard: PositiveInt = 1_000_000
    """The share of one posterior job. A user's file counts as 100 bytes a star."""
    scale_length: PositiveFloat = SCALE_LENGTH
    """Of the exponentially declining density prior, shown for comparison (kpc)."""
    cluster_width: Annotated[float, Field(gt=0, le=10)] = 1.0
    """The side of the box around M67 (degrees)."""
    dust: Dust = Dust()
    tgas: TgasMethod = TgasMethod()
    hipparcos: Hipparcos = Hipparcos()
    catalogues: dict[Name, Catalogue] = {}
    """Users' own catalogues. Results go to `denoise/<name>/`."""
    sky: Sky = Sky()

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        for name in self.catalogues:
            if name.lower() in ("tgas", "hipparcos"):
                raise ValueError(f"catalogues: the name {name} is taken")
        return self
