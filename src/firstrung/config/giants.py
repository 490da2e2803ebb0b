"""Settings: where the field giants come from, and how they are selected."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from firstrung.archives.adql import GAIA_COLUMNS, SYNTHETIC_COLUMNS
from firstrung.branch.truth import Truth
from firstrung.config.services import (
    Dataverse,
    Identifier,
    Irsa,
    TableName,
    Tap,
    Vizier,
    Xmatch,
)
from firstrung.sample.selection import Selection
from firstrung.settings import File, Range, Section


class Simulation(Truth):
    n_giants: PositiveInt = 4000
    """About how many giants the paper's cuts leave."""


class Query(Section):
    max_g_mag: float = 13.0
    """The faintest G that is downloaded."""
    min_bp_rp: float = 1.3
    """The bluest BP − RP that is downloaded."""
    min_latitude: float = Field(default=36.0, ge=0, lt=90)
    """The least |b| that is downloaded, in degrees."""
    table: TableName = "gaiaedr3.gaia_source"
    """The table of astrometry."""
    synthetic_table: TableName = "gaiadr3.synthetic_photometry_gspc"
    """The table of synthetic photometry, which is joined to it on `source_id`."""
    columns: dict[Identifier, Identifier] = {}
    """The service's name for any column that is not named as in EDR3."""

    @field_validator("columns")
    @classmethod
    def _are_queried(cls, columns: dict[str, str]) -> dict[str, str]:
        for name in columns.keys() - {"b", *GAIA_COLUMNS, *SYNTHETIC_COLUMNS}:
            raise ValueError(f"the queries use no column {name}")
        return columns


class Match(Section):
    radius: float = Field(default=5.0, gt=0, le=180)
    """The search radius, in arcsec."""
    gaia_epoch: float = 2016.0
    """The epoch of the Gaia positions."""
    apass_epoch: float = 2012.0
    """The epoch to which they are moved: about the middle of APASS's observations."""


class ColourCorrection(Section):
    """I − linear x − quadratic x², where x = V−I − pivot. Default: Jang & Lee 2017."""

    linear: float = -0.007
    """The slope of the tip with V−I at the pivot."""
    quadratic: float = 0.091
    """Its curvature."""
    pivot: float = 1.5
    """The V−I to which the fitted tip refers."""


class Cuts(Section):
    mag_range: Range | None = None
    """Limits on dereddened I. Default: 8.6 to 11.7, or a selected table's own."""
    abs_range: Range | None = None
    """Limits on nominal absolute magnitude. Default: −5 to −3, or the table's own."""
    max_mag_error: PositiveFloat = 0.5
    """The largest error of I."""
    max_parallax_error: PositiveFloat = 0.5
    """The largest parallax error, in mas."""
    max_ruwe: PositiveFloat | None = None
    """The largest RUWE; 1.4 is usual."""
    colour_range: Range | None = None
    """Limits on dereddened V−I."""
    masks: tuple[Literal["globular_clusters", "magellanic_clouds"], ...] = ()
    """Parts of the sky to leave out."""
    colour_correction: ColourCorrection | None = None
    """A colour term of the tip to take out of I; `{}` gives Jang & Lee's."""


class Files(Section):
    gaia: File | None = None
    """Gaia rows under the archive's column names, in place of the query."""
    apass: File | None = None
    """An APASS catalogue, which is then matched locally, not at CDS."""
    matches: File | None = None
    """APASS magnitudes by `source_id`, in place of any crossmatch."""
    synthetic: File | None = None
    """Gaia's synthetic photometry by `source_id`, in place of its query."""
    parallaxes: File | None = None
    """Stars with corrected parallaxes, in place of rule `correct_parallaxes`."""
    photometry: File | None = None
    """Observed I and V−I by `source_id`, in place of rule `convert_photometry`."""
    reddening: File | None = None
    """SFD E(B−V) and its error by `source_id`, in place of the map or IRSA."""
    sfd: tuple[File, File] | None = None
    """The northern and southern SFD maps, in place of their download."""


class Giants(Section):
    source: Literal["simulated", "archives", "li2022", "li2023", "table", "none"] = (
        "simulated"
    )
    """A simulated or real raw sky, a paper's final sample, the user's `table`, or
    `none`, which turns off the sample, the tip and the scenarios."""
    table: File | None = None
    """A sample with dereddened I and corrected parallaxes, for `source: table`."""
    columns: dict[str, str] = {}
    """The table's name for any standard column that is not recognised."""
    selection: Selection | None = None
    """How the table was selected; needed unless the file itself says so."""
    simulation: Simulation = Simulation()
    query: Query = Query()
    match: Match = Match()
    residual_offset: bool = True
    """Add Eq. 1 to raw parallaxes, after the Lindegren zero point."""
    photometry: Literal["apass", "synthetic"] = "apass"
    """I from APASS r′ and i′, or from Gaia DR3 spectra."""
    error_floor: float = Field(default=0.01, ge=0)
    """Added in quadrature to the errors of synthetic magnitudes."""
    extinction: Literal["sfd", "irsa"] = "sfd"
    """Reddening from the SFD map on disk, or from IRSA, as in the paper."""
    cuts: Cuts = Cuts()
    files: Files = Files()
    residuals: File | None = None
    """A table of measured parallax residuals to draw in Figure 1."""
    tap: Tap = Tap()
    xmatch: Xmatch = Xmatch()
    irsa: Irsa = Irsa()
    vizier: Vizier = Vizier()
    dataverse: Dataverse = Dataverse()

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        """Refuse a setting that the source would leave without effect."""
        if (self.source == "table") != (self.table is not None):
            raise ValueError("`source: table` and `table` must be given together")
        needs = {
            "columns": ("table", "li2022"),
            "selection": ("table",),
            # A scenario may put a paper's table beside a sample from the archives.
            "files": ("archives", "li2022", "li2023"),
            "extinction": ("archives", "li2022", "li2023"),
            "photometry": ("archives", "simulated"),
            "residual_offset": ("archives", "simulated"),
        }
        for key, sources in needs.items():
            changed = getattr(self, key) != type(self).model_fields[key].default
            if changed and self.source not in sources:
                raise ValueError(
                    f"`{key}` has no effect with `source: {self.source}`; it is for "
                    f"{' or '.join(sources)}"
                )
        replaced = {
            "residual_offset": "parallaxes",
            "photometry": "photometry",
            "extinction": "reddening",
        }
        for key, file in replaced.items():
            changed = getattr(self, key) != type(self).model_fields[key].default
            if changed and getattr(self.files, file):
                raise ValueError(f"`{key}` has no effect beside `files.{file}`")
        return self

    @model_validator(mode="after")
    def _query_covers_the_window(self) -> Self:
        """Giants are up to 1.3 mag fainter in G than in I: the paper's margin."""
        needed = round((self.cuts.mag_range or (11.7,))[-1] + 1.3, 6)
        if self.source in ("simulated", "archives") and self.query.max_g_mag < needed:
            raise ValueError(
                f"these cuts need query.max_g_mag of {needed:g} or more; else faint "
                "giants would be missing, and the tip biased"
            )
        return self

    @model_validator(mode="after")
    def _irsa_covers_the_window(self) -> Self:
        brightest = (self.cuts.mag_range or (8.6,))[0]
        faintest = (self.cuts.abs_range or (-3.0,))[-1]
        # The catalogue's parallax differs from the corrected one by under 0.1 mas.
        needed = 10 ** (0.2 * (faintest - brightest) + 2) + 0.1
        if self.extinction == "irsa" and self.irsa.max_parallax < needed:
            raise ValueError(
                f"these cuts need irsa.max_parallax of {needed:.2f} or more"
            )
        return self
