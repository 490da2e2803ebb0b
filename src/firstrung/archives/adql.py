"""The queries of the two papers."""

from typing import Annotated, Self

from pydantic import Field, field_validator

from firstrung.archives.criteria import Limits
from firstrung.archives.select import Select
from firstrung.errors import InputError
from firstrung.releases import (
    DR4,
    EDR3,
    GAIA,
    UNTOLD,
    Release,
    astrometry_of,
    chosen_release,
    named_in,
)
from firstrung.settings import Section

# These go into ADQL, where they must stay names.
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")]
TableName = Annotated[
    str, Field(pattern=r'^([A-Za-z]\w*(\.[A-Za-z]\w*)?|"[\w/+.-]+")$')
]

ASTROMETRY = ("source_id", "ra", "dec", "parallax", "parallax_error", "pmra", "pmdec")
TMASS_COLUMNS = ("j_m", "j_msigcom", "ks_m", "ks_msigcom")
# Each release adds the columns of its zero point to these.
_OF_ANY_RELEASE = (*ASTROMETRY, "phot_g_mean_mag", "bp_rp", "ruwe")
GAIA_COLUMNS = (*_OF_ANY_RELEASE, *EDR3.columns)
SYNTHETIC_COLUMNS = tuple(
    f"{band}_jkc_{part}"
    for band in "iv"
    for part in ("mag", "flux", "flux_error", "flag")
)


class GiantQuery(Limits):
    """The settings under `giants.query`."""

    table: TableName | None = None
    """The table of astrometry. Default: that of `giants.release`, or else EDR3's."""
    synthetic_table: TableName | None = None
    """The synthetic photometry, joined on `source_id`. Default: DR3's; DR4 has none."""
    columns: dict[Identifier, Identifier] = Field(default={})
    """The service's name for any column that is not named as in ESA's archive."""

    @field_validator("columns")
    @classmethod
    def _are_queried(cls, columns: dict[str, str]) -> dict[str, str]:
        for name in columns.keys() - {
            "b",
            *GAIA_COLUMNS,
            *SYNTHETIC_COLUMNS,
            *DR4.columns,
        }:
            raise ValueError(f"the queries use no column {name}")
        return columns

    def told_release(self, choice: str = "auto") -> Release:
        """By the names of the table and its columns, which must suit a `choice`."""
        names = {*self.columns, *self.columns.values()}
        signs = {name: DR4.name for name in DR4.own_columns if name in names}
        if self.table and (named := named_in(self.table)):
            signs[f"the table {self.table}"] = named
        release = chosen_release(signs, choice)
        if release not in (*GAIA, UNTOLD):
            raise InputError(
                "raw parallaxes can be corrected in EDR3, DR3 and DR4 only"
            )
        return release

    @property
    def release(self) -> Release:
        return EDR3 if (told := self.told_release()) is UNTOLD else told

    def of_release(self, choice: str) -> Self:
        """With that release's table and columns, where none are named."""
        release = self.told_release(choice)
        columns = {name: name for name in release.columns} | self.columns
        return self.replace(table=self.table or release.table, columns=columns)

    def astrometry(self) -> Select:
        names = (*_OF_ANY_RELEASE, *self.release.columns)
        columns = {name: self._in("g", name) for name in names}
        return self._select(columns, self._source)

    def synthetic_photometry(self) -> Select:
        release = self.release
        table = self.synthetic_table or release.synthetic_table
        named = named_in(table) or release.name
        if not table or astrometry_of(named) != release.astrometry:
            raise InputError(
                f"query.synthetic_table must name a table of {release.title}, as a "
                "star's source_id changes from one release to the next"
            )
        key = self._in("g", "source_id")
        return self._select(
            {
                "source_id": key,
                **{name: self._in("s", name) for name in SYNTHETIC_COLUMNS},
            },
            f"{self._source} JOIN {table} AS s ON {key} = {self._in('s', 'source_id')}",
        )

    @property
    def _source(self) -> str:
        return f"{self.table or self.release.table} AS g"

    def _select(self, columns: dict[str, str], tables: str) -> Select:
        places = {name: self._in("g", name) for name in ("source_id", "ra", "dec")}
        positions = Select(places, self._source)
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
