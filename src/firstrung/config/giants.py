"""Settings: where the field giants come from, and how they are selected."""

from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from firstrung.archives.adql import GiantQuery
from firstrung.archives.criteria import Match
from firstrung.archives.settings import Dataverse, Irsa, Tap, Vizier, Xmatch
from firstrung.releases import GAIA, RELEASES, UNTOLD, ReleaseChoice
from firstrung.sample.selection import Selection
from firstrung.sample.settings import ERROR_FLOOR, G_MINUS_I, Cuts
from firstrung.settings import File, Section
from firstrung.simulate.settings import Simulation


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
    """Corrected parallaxes with their errors, `source_id`, G, BP−RP and positions."""
    photometry: File | None = None
    """Observed I as `mag`, with `mag_error` and any V−I, by `source_id`."""
    reddening: File | None = None
    """SFD E(B−V) as `reddening`, by `source_id`, in place of the map or IRSA."""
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
    release: ReleaseChoice = "auto"
    """`edr3`, `dr3` or `dr4`; for a `table` also `other`. With `auto` the names of the
    table and its columns tell, and the archive is asked for EDR3."""
    simulation: Simulation = Simulation()
    query: GiantQuery = Field(default=GiantQuery(), validate_default=True)
    match: Match = Field(default=Match(), validate_default=True)
    residual_offset: bool = True
    """Add Eq. 1 to raw parallaxes, after the Lindegren zero point. DR4 gets neither."""
    photometry: Literal["apass", "synthetic"] = "apass"
    """I from APASS r′ and i′, or from Gaia DR3 spectra."""
    error_floor: float = Field(default=ERROR_FLOOR, ge=0)
    """Added in quadrature to the errors of synthetic magnitudes."""
    extinction: Literal["sfd", "irsa"] = "sfd"
    """Reddening from the SFD map on disk, or from IRSA, as in the paper."""
    cuts: Cuts = Cuts()
    files: Files = Files()
    residuals: File | None = None
    """A table of `G`, `residual` (µas) and any `residual_error`, for Figure 1."""
    tap: Tap = Tap()
    xmatch: Xmatch = Xmatch()
    irsa: Irsa = Irsa()
    vizier: Vizier = Vizier()
    dataverse: Dataverse = Dataverse()

    @field_validator("query")
    @classmethod
    def _asks_for_the_release(
        cls, query: GiantQuery, info: ValidationInfo
    ) -> GiantQuery:
        choice = info.data.get("release", "auto")
        if choice == "auto" or info.data.get("source") != "archives":
            query.told_release()  # It refuses a table of an unknown release.
            return query
        return query.of_release(choice)

    @field_validator("match")
    @classmethod
    def _starts_at_its_epoch(cls, match: Match, info: ValidationInfo) -> Match:
        release = RELEASES.get(info.data.get("release", "auto"))
        if release in GAIA and match.gaia_epoch is None:
            return match.replace(gaia_epoch=release.epoch)
        return match

    @property
    def stated_release(self) -> str:
        """As the config gives it; "auto" leaves it to a user's table."""
        published = {"simulated": "edr3", "li2022": "edr3", "li2023": "dr3"}
        if self.source != "archives" or self.release != "auto":
            return published.get(self.source, self.release)
        own = self.files.gaia or self.files.parallaxes
        untold = self.query.told_release() is UNTOLD
        # Identifiers differ between releases, so a join binds the table to the query's.
        joined = self.photometry == "synthetic" and not self.files.synthetic
        return "auto" if own and untold and not joined else self.query.release.name

    def _is_changed(self, key: str) -> bool:
        return getattr(self, key) != type(self).model_fields[key].default

    @model_validator(mode="after")
    def _the_release_has_synthetic_photometry(self) -> Self:
        asked = self.source == "archives" and self.photometry == "synthetic"
        if asked and not self.files.synthetic:
            self.query.synthetic_photometry()  # It raises if there is none.
        return self

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        """Refuse a setting that the source would leave without effect."""
        if self.source == "none":  # One key turns the giants off, and on again.
            return self
        if (self.source == "table") != (self.table is not None):
            raise ValueError("`source: table` and `table` must be given together")
        needs = {
            "columns": ("table", "li2022"),
            "selection": ("table",),
            # A scenario may put a paper's table beside a sample from the archives.
            "files": ("archives", "li2022", "li2023"),
            "extinction": ("archives", "li2022", "li2023"),
            "release": ("archives", "table", "li2022", "li2023"),
            "photometry": ("archives", "simulated"),
            "residual_offset": ("archives", "simulated"),
        }
        for key, sources in needs.items():
            if self._is_changed(key) and self.source not in sources:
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
            if self._is_changed(key) and getattr(self.files, file):
                raise ValueError(f"`{key}` has no effect beside `files.{file}`")
        return self

    @model_validator(mode="after")
    def _query_covers_the_window(self) -> Self:
        needed = round(self.cuts.window().mag_range[1] + G_MINUS_I, 6)
        if self.source in ("simulated", "archives") and self.query.max_g_mag < needed:
            raise ValueError(
                f"these cuts need query.max_g_mag of {needed:g} or more; else faint "
                "giants would be missing, and the tip biased"
            )
        return self

    @model_validator(mode="after")
    def _irsa_covers_the_window(self) -> Self:
        window = self.cuts.window()
        brightest, faintest = window.mag_range[0], window.abs_range[1]
        # The catalogue's parallax differs from the corrected one by under 0.1 mas.
        needed = 10 ** (0.2 * (faintest - brightest) + 2) + 0.1
        if self.extinction == "irsa" and self.irsa.max_parallax < needed:
            raise ValueError(
                f"these cuts need irsa.max_parallax of {needed:.2f} or more"
            )
        return self
