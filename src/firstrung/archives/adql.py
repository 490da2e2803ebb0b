"""The queries of the two papers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

GAIA_COLUMNS = (
    *("source_id", "ra", "dec", "parallax", "parallax_error", "pmra", "pmdec"),
    *("phot_g_mean_mag", "bp_rp", "ruwe", "nu_eff_used_in_astrometry"),
    *("pseudocolour", "astrometric_params_solved"),
)
SYNTHETIC_COLUMNS = tuple(
    f"{band}_jkc_{part}"
    for band in "iv"
    for part in ("mag", "flux", "flux_error", "flag")
)


@dataclass(frozen=True)
class Select:
    """A query that can be counted, and split by ranges of its `source_id` column.

    `columns` maps each name in the result to its expression.
    """

    columns: Mapping[str, str]
    tables: str
    conditions: tuple[str, ...] = ()

    def adql(self, span: range | None = None, *, count: bool = False) -> str:
        conditions = list(self.conditions)
        if span is not None:
            key = self.columns["source_id"]
            conditions.append(f"{key} BETWEEN {span.start} AND {span.stop - 1}")
        wanted = ", ".join(
            column if column.endswith(f".{name}") else f"{column} AS {name}"
            for name, column in self.columns.items()
        )
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        return (
            f"SELECT {'COUNT(*) AS n' if count else wanted} FROM {self.tables}{where}"
        )


@dataclass(frozen=True)
class GiantQuery:
    """The settings under `giants.query`, which are checked to be names and numbers."""

    max_g_mag: float = 13.0
    min_bp_rp: float = 1.3
    min_latitude: float = 36.0
    table: str = "gaiaedr3.gaia_source"
    synthetic_table: str = "gaiadr3.synthetic_photometry_gspc"
    columns: Mapping[str, str] = field(default_factory=dict)

    def astrometry(self) -> Select:
        columns = {name: self._in("g", name) for name in GAIA_COLUMNS}
        return Select(columns, f"{self.table} AS g", self._conditions())

    def synthetic_photometry(self) -> Select:
        key = self._in("g", "source_id")
        return Select(
            {
                "source_id": key,
                **{name: self._in("s", name) for name in SYNTHETIC_COLUMNS},
            },
            f"{self.table} AS g JOIN {self.synthetic_table} AS s "
            f"ON {key} = {self._in('s', 'source_id')}",
            self._conditions(),
        )

    def _in(self, table: str, name: str) -> str:
        return f"{table}.{self.columns.get(name, name)}"

    def _conditions(self) -> tuple[str, ...]:
        b, least = self._in("g", "b"), float(self.min_latitude)
        return (
            f"({b} >= {least} OR {b} <= {-least})",
            f"{self._in('g', 'phot_g_mean_mag')} <= {float(self.max_g_mag)}",
            f"{self._in('g', 'bp_rp')} >= {float(self.min_bp_rp)}",
        )


def tgas_with_2mass(
    astrometry: str = "gaiadr1.tgas_source",
    neighbours: str = "gaiadr1.tmass_best_neighbour",
    photometry: str = "gaiadr1.tmass_original_valid",
) -> Select:
    """Each TGAS star that has a 2MASS counterpart."""
    return Select(
        {name: f"t.{name}" for name in GAIA_COLUMNS[:7]}
        | {name: f"m.{name}" for name in ("j_m", "j_msigcom", "ks_m", "ks_msigcom")},
        f"{astrometry} AS t JOIN {neighbours} AS x ON t.source_id = x.source_id "
        f"JOIN {photometry} AS m ON x.tmass_oid = m.tmass_oid",
    )
