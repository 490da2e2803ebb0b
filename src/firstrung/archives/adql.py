"""The queries of the two papers."""

from typing import Annotated

from pydantic import Field, field_validator

from firstrung.archives.criteria import Limits
from firstrung.archives.select import Select
from firstrung.settings import Section

# These go into ADQL, where they must stay names.
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")]
TableName = Annotated[
    str, Field(pattern=r'^([A-Za-z]\w*(\.[A-Za-z]\w*)?|"[\w/+.-]+")$')
]

ASTROMETRY = ("source_id", "ra", "dec", "parallax", "parallax_error", "pmra", "pmdec")
TMASS_COLUMNS = ("j_m", "j_msigcom", "ks_m", "ks_msigcom")
GAIA_COLUMNS = (
    *ASTROMETRY,
    *("phot_g_mean_mag", "bp_rp", "ruwe", "nu_eff_used_in_astrometry"),
    *("pseudocolour", "astrometric_params_solved"),
)
SYNTHETIC_COLUMNS = tuple(
    f"{band}_jkc_{part}"
    for band in "iv"
    for part in ("mag", "flux", "flux_error", "flag")
)


class GiantQuery(Limits):
    """The settings under `giants.query`."""

    table: TableName = "gaiaedr3.gaia_source"
    """The table of astrometry."""
    synthetic_table: TableName = "gaiadr3.synthetic_photometry_gspc"
    """The table of synthetic photometry, which is joined to it on `source_id`."""
    columns: dict[Identifier, Identifier] = Field(default={})
    """The service's name for any column that is not named as in EDR3."""

    @field_validator("columns")
    @classmethod
    def _are_queried(cls, columns: dict[str, str]) -> dict[str, str]:
        for name in columns.keys() - {"b", *GAIA_COLUMNS, *SYNTHETIC_COLUMNS}:
            raise ValueError(f"the queries use no column {name}")
        return columns

    def astrometry(self) -> Select:
        columns = {name: self._in("g", name) for name in GAIA_COLUMNS}
        return self._select(columns, f"{self.table} AS g")

    def synthetic_photometry(self) -> Select:
        key = self._in("g", "source_id")
        return self._select(
            {
                "source_id": key,
                **{name: self._in("s", name) for name in SYNTHETIC_COLUMNS},
            },
            f"{self.table} AS g JOIN {self.synthetic_table} AS s "
            f"ON {key} = {self._in('s', 'source_id')}",
        )

    def _select(self, columns: dict[str, str], tables: str) -> Select:
        places = {name: self._in("g", name) for name in ("source_id", "ra", "dec")}
        positions = Select(places, f"{self.table} AS g")
        return Select(columns, tables, self._conditions(), self.min_latitude, positions)

    def _in(self, table: str, name: str) -> str:
        return f"{table}.{self.columns.get(name, name)}"

    def _conditions(self) -> tuple[str, ...]:
        b, least = self._in("g", "b"), self.min_latitude
        return (
            f"({b} >= {least} OR {b} <= {-least})",
            f"{self._in('g', 'phot_g_mean_mag')} <= {self.max_g_mag}",
            f"{self._in('g', 'bp_rp')} >= {self.min_bp_rp}",
        )


class TgasTables(Section):
    astrometry: TableName = "gaiadr1.tgas_source"
    """The TGAS catalogue."""
    neighbours: TableName = "gaiadr1.tmass_best_neighbour"
    """Each source's best 2MASS counterpart."""
    photometry: TableName = "gaiadr1.tmass_original_valid"
    """The 2MASS catalogue."""

    def joined(self) -> Select:
        """Each TGAS star that has a 2MASS counterpart."""
        return Select(
            {name: f"t.{name}" for name in ASTROMETRY}
            | {name: f"m.{name}" for name in TMASS_COLUMNS},
            f"{self.astrometry} AS t "
            f"JOIN {self.neighbours} AS x ON t.source_id = x.source_id "
            f"JOIN {self.photometry} AS m ON x.tmass_oid = m.tmass_oid",
        )
