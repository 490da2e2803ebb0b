"""Settings: the reference galaxies."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from firstrung.branch.typical import SLOPE, SLOPE_PRIORS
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
    table: File | None = None
    """A file of the field's photometry."""
    dataset: str | None = None
    """In place of `table`, a published file, such as `galaxies/M101.csv`."""
    artificial_stars: File | None = None
    """A table of `mag_in` and `mag_out`, for completeness, bias and scatter."""
    published: dict[Literal["tip", "beta"], Reference] = {}
    """Values for the summary to set beside the fit's."""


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


class Galaxies(Section):
    source: Literal["simulated", "published", "none"] = "simulated"
    """Four mocks with known truth; HST fields of NGC 253, 891, 4258, 4565; or none."""
    fields: tuple[GalaxyField, ...] | None = None
    """Your own list of fields, in place of those of `source`. `[]` fits none."""
    fixed: dict[ShapeName, float] = {"alpha": SLOPE, "gamma": SLOPE}
    """Held in each galaxy's main fit. A second fit frees them under `priors`."""
    priors: dict[ShapeName, tuple[float, PositiveFloat]] = SLOPE_PRIORS
    """Mean and standard deviation of Gaussian priors on what is not fixed."""
    bootstrap: Annotated[int, Field(ge=0, le=MAX_BOOTSTRAP)] = 100
    """Resamplings of each main fit; 0 for none."""

    @property
    def simulated(self) -> bool:
        return self.fields is None and self.source == "simulated"

    @property
    def chosen(self) -> dict[str, GalaxyField]:
        """The fields to fit, by name."""
        if self.simulated:
            return {name: GalaxyField(name=name) for name in MOCKS}
        if self.source == "none":
            return {}
        fields = PUBLISHED if self.fields is None else self.fields
        return {field.name: field for field in fields}

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        names = [field.name for field in self.fields or ()]
        for field in self.fields or ():
            if (field.table is None) == (field.dataset is None):
                raise ValueError(f"field {field.name} needs either table or dataset")
            if names.count(field.name) > 1:
                raise ValueError(f"two fields are named {field.name}")
            if field.name.endswith(".shape"):
                raise ValueError(f"a field's name may not end in .shape: {field.name}")
        return self
