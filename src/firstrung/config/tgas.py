"""Settings: where the TGAS × 2MASS stars and their dust map come from."""

from typing import Literal, Self

from pydantic import model_validator

from firstrung.archives.adql import TgasTables
from firstrung.archives.settings import Dataverse, Tap
from firstrung.settings import File, Section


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
