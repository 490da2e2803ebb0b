"""Whole published tables from VizieR."""

import pandas as pd

from firstrung.archives.client import Client
from firstrung.archives.errors import TransientError
from firstrung.archives.pieces import Pieces
from firstrung.archives.replies import read_votable
from firstrung.archives.settings import Vizier
from firstrung.archives.storing import Download


class VizierClient(Client[Vizier]):
    name = "VizieR"

    def download(self) -> Download:
        """The table under VizieR's column names. It must have the stated rows."""
        source, rows, pieces = self.service.table, self.service.rows, Pieces()
        # Left to itself, VizieR sends some of the columns of the first 50 rows.
        query = {"-source": source, "-out.all": "1", "-out.max": "unlimited"}

        def ask() -> pd.DataFrame:
            table = read_votable(self.session.get(self.url, params=query).content)
            if len(table) != rows:
                raise TransientError(f"the reply has {len(table):,} rows, not {rows:,}")
            return table

        table = pieces.get([self.url, query, rows], lambda: self.persist(ask))
        return Download(table, self.url, query, pieces.dates)

    def probe(self) -> None:
        query = {"-source": self.service.table, "-out.max": "1"}
        self.persist(
            lambda: read_votable(self.session.get(self.url, params=query).content)
        )
