"""Whole published tables from VizieR."""

from dataclasses import dataclass

import pandas as pd

from firstrung.archives.errors import TransientError
from firstrung.archives.pieces import Pieces
from firstrung.archives.replies import read_votable
from firstrung.archives.service import Service


@dataclass(frozen=True)
class Vizier(Service):
    table: str = "J/ApJ/939/96"
    rows: int = 4034

    @property
    def query(self) -> dict[str, str]:
        # Left to itself, VizieR sends some of the columns of the first 50 rows.
        return {"-source": self.table, "-out.all": "1", "-out.max": "unlimited"}

    def download(self, pieces: Pieces) -> pd.DataFrame:
        """The table under VizieR's column names. It must have `rows` rows."""
        request = [self.url, self.query, self.rows]
        return pieces.get(request, lambda: self.persist(self._ask))

    def _ask(self) -> pd.DataFrame:
        table = read_votable(self.session.get(self.url, params=self.query).content)
        if len(table) != self.rows:
            raise TransientError(
                f"the reply has {len(table):,} rows, not {self.rows:,}"
            )
        return table
