"""Settings: the reference galaxies, and those whose distances are measured."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from firstrung.branch.typical import SLOPE, SLOPE_PRIORS
from firstrung.config.field_table import file_name, read_fields
from firstrung.settings import File, Name, Section
from firstrung.tip.galaxy.settings import MAX_BOOTSTRAP, FieldSettings

ShapeName = Literal["alpha", "beta", "gamma"]


class Reference(Section):
    value: float
    """The published number."""
    error: float | None = None
    """Its standard error."""
    source: str = "published"
    """Where it stands."""


class GalaxyField(FieldSettings):
    name: Name
    """Names the field's results and its figure."""
    galaxy: str | None = None
    """Fields of one galaxy give one tip and one distance. Default: the field's name."""
    table: File | None = None
    """A file of the field's photometry."""
    dataset: str | None = None
    """In place of `table`, a published file, such as `galaxies/M101.csv`."""
    artificial_stars: File | None = None
    """A table of `mag_in` and `mag_out`, or DOLPHOT's, for the loss and the bias."""
    published: dict[Literal["tip", "beta", "modulus"], Reference] = {}
    """Values for the summary to set beside the fit's."""


class Anchor(Section):
    anchor: str
    """The galaxy whose distance is known. It must be among those that are measured."""
    modulus: float = Field(gt=10, lt=40)
    """Its distance modulus."""
    error: float = Field(ge=0, lt=1)
    """The standard error of that."""


class Mock(Section):
    """A simulated galaxy: its truth, and where half of its stars are lost."""

    tip: float
    beta: float
    limit: float
    stars: int
    alpha: float = SLOPE
    gamma: float = SLOPE


MOCKS = {
    "mock-a": Mock(tip=23.7, beta=0.70, limit=26.0, stars=30_000),
    "mock-b": Mock(tip=25.4, beta=0.77, limit=27.4, stars=20_000),
    "mock-c": Mock(tip=25.9, beta=0.83, limit=27.4, stars=15_000),
    "mock-d": Mock(tip=26.3, beta=0.90, limit=27.3, stars=12_000),
}


def _published(
    name: str, file: str, tip: float, beta: float, beta_error: float
) -> GalaxyField:
    published = {
        "tip": Reference(value=tip, source="published edge of this field"),
        "beta": Reference(value=beta, error=beta_error, source="Li et al. 2022"),
    }
    return GalaxyField.model_validate(
        {"name": name, "dataset": f"galaxies/{file}", "published": published}
    )


# The paper's four galaxies (its Table 3), but not its fields, which it does not name.
PUBLISHED = (
    _published("NGC253", "ngc0253-field10.csv", 23.70, 0.181, 0.013),
    _published("NGC891", "ngc0891-field04.csv", 25.91, 0.321, 0.029),
    _published("NGC4258", "NGC4258-1_5p.csv", 25.43, 0.228, 0.024),
    _published("NGC4565", "ngc4565-field01.csv", 26.32, 0.067, 0.008),
)


def _distant(
    galaxy: str, file: str, extinction: float, reddening: float
) -> GalaxyField:
    masers = Reference(value=29.397, error=0.032, source="masers, Reid et al. 2019")
    return GalaxyField(
        name=file.removesuffix(".csv"),
        galaxy=galaxy,
        dataset=f"galaxies/{file}",
        extinction=extinction,
        reddening=reddening,
        published={"modulus": masers} if galaxy == "NGC4258" else {},
    )


# The same galaxies, with the dust that Wu et al. 2023 list for each field.
PUBLISHED_DISTANCES = (
    _distant("NGC253", "ngc0253-field10.csv", 0.024, 0.013),
    _distant("NGC891", "ngc0891-field04.csv", 0.083, 0.045),
    *(
        _distant("NGC4258", f"NGC4258-{n}.csv", 0.021, 0.017)
        for n in ("1_5p", 2, 3, "4_G1", "4_G2")
    ),
    *(
        _distant("NGC4258", f"NGC4258-{n}.csv", 0.021, 0.011)
        for n in (5, 6, "7_5p", 8, 9, 10)
    ),
    _distant("NGC4565", "ngc4565-field01.csv", 0.020, 0.011),
)


class Galaxies(Section):
    source: Literal["simulated", "published", "none"] = "simulated"
    """Four mocks with known truth; HST fields of NGC 253, 891, 4258, 4565; or none."""
    fields: tuple[GalaxyField, ...] | None = None
    """Your own reference galaxies, in place of those of `source`. `[]` fits none."""
    distances: tuple[GalaxyField, ...] | None = None
    """The fields whose galaxies get distances: a list, or the file of a table with one
    row a field. Default: the reference galaxies."""
    zero_point: Anchor | Literal["jang-lee", "rizzi", "milky-way"] = "jang-lee"
    """Of the distances: `jang-lee`, `rizzi`, this run's `milky-way`, or an anchor."""
    fixed: dict[ShapeName, float] = {"alpha": SLOPE, "gamma": SLOPE}
    """Held in a reference galaxy's main fit. A second frees them under `priors`."""
    priors: dict[ShapeName, tuple[float, PositiveFloat]] = SLOPE_PRIORS
    """Mean and standard deviation of Gaussian priors on what is not fixed."""
    bootstrap: Annotated[int, Field(ge=0, le=MAX_BOOTSTRAP)] = 100
    """Resamplings of each main fit; 0 for none."""

    @property
    def simulated(self) -> bool:
        return self.fields is None and self.source == "simulated"

    @property
    def chosen(self) -> dict[str, GalaxyField]:
        """The reference galaxies, by name."""
        if self.simulated:
            return {name: GalaxyField(name=name) for name in MOCKS}
        if self.source == "none":
            return {}
        fields = PUBLISHED if self.fields is None else self.fields
        return {field.name: field for field in fields}

    @property
    def by_galaxy(self) -> dict[str, list[GalaxyField]]:
        """The fields of each galaxy whose distance is measured."""
        fields = self.distances
        if fields is None and self.fields is None and self.source == "published":
            fields = PUBLISHED_DISTANCES
        galaxies: dict[str, list[GalaxyField]] = {}
        for field in self.chosen.values() if fields is None else fields:
            galaxies.setdefault(field.galaxy or field.name, []).append(field)
        return galaxies

    @property
    def known_moduli(self) -> dict[str, Reference]:
        return {
            galaxy: field.published["modulus"]
            for galaxy, fields in self.by_galaxy.items()
            for field in fields
            if "modulus" in field.published
        }

    @field_validator("fields", "distances", mode="before")
    @classmethod
    def _from_table(cls, fields: Any, info: ValidationInfo) -> Any:
        if not isinstance(fields, str):
            return fields
        if info.field_name == "fields":
            raise ValueError(
                "must be a list; give a table of fields as `galaxies.distances`"
            )
        if check := (info.context or {}).get("check_file"):
            check(fields)
        nested = {"columns", "published", "mask", "colour_range"}  # No cell holds one.
        return read_fields(fields, GalaxyField.model_fields.keys() - nested)

    @model_validator(mode="after")
    def _each_field_has_a_file_and_a_name(self) -> Self:
        for fields in (self.fields or (), self.distances or ()):
            names = [field.name for field in fields]
            for name, field in zip(names, fields, strict=True):
                if (field.table is None) == (field.dataset is None):
                    raise ValueError(f"field {name} needs either table or dataset")
                if names.count(name) > 1:
                    raise ValueError(f"two fields are named {name}")
                if name.endswith(".shape"):
                    raise ValueError(f"a field's name may not end in .shape: {name}")
        return self

    @model_validator(mode="after")
    def _each_galaxy_has_one_spelling(self) -> Self:
        spellings: dict[str, str] = {}
        for galaxy in self.by_galaxy:
            bare = file_name(galaxy).lower().replace("_", "")
            if bare in spellings:
                raise ValueError(
                    f"one galaxy is spelt both {spellings[bare]} and {galaxy}"
                )
            spellings[bare] = galaxy
        return self

    @model_validator(mode="after")
    def _the_anchor_is_measured(self) -> Self:
        zero_point = self.zero_point
        if isinstance(zero_point, Anchor) and zero_point.anchor not in self.by_galaxy:
            raise ValueError(
                f"the anchor, {zero_point.anchor}, is not among the "
                f"galaxies: {', '.join(self.by_galaxy)}"
            )
        return self
