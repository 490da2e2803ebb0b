"""Settings: where the TGAS × 2MASS stars and their dust map come from."""

from typing import Literal, Self

from pydantic import model_validator

from firstrung.config.services import Dataverse, TableName, Tap
from firstrung.settings import File, Section


class TgasTables(Section):
    astrometry: TableName = "gaiadr1.tgas_source"
    """The TGAS catalogue."""
    neighbours: TableName = "gaiadr1.tmass_best_neighbour"
    """Each source's best 2MASS counterpart."""
    photometry: TableName = "gaiadr1.tmass_original_valid"
    """The 2MASS catalogue."""


class Tgas(Section):
    source: Literal["simulated", "archives", "table", "none"] = "simulated"
    """A simulated sky, the Gaia archive, the user's `table`, or no such stars."""
    table: File | None = None
    """Stars with positions, parallaxes, J and J−Ks, for `source: table`."""
    dust_map: File | None = None
    """A Bayestar 2015 file, in place of its download."""
    tables: TgasTables = TgasTables()
    tap: Tap = Tap()
    dataverse: Dataverse = Dataverse()

    @model_validator(mode="after")
    def _table_is_used(self) -> Self:
        if (self.source == "table") != (self.table is not None):
            raise ValueError("`source: table` and `table` must be given together")
        return self
