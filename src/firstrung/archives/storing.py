"""A downloaded table, and storing it with its provenance."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from firstrung.archives.provenance import write_provenance
from firstrung.files import PathLike
from firstrung.tables.write import write_table


@dataclass(frozen=True)
class Download:
    """What `endpoint` answered to `query`. `dates` are those of its pieces."""

    table: pd.DataFrame
    endpoint: str
    query: object
    dates: Sequence[str]

    def store(self, table: PathLike, provenance: PathLike) -> None:
        write_table(self.table, table)
        write_provenance(
            table,
            provenance,
            endpoint=self.endpoint,
            query=self.query,
            date=max(self.dates),
            rows=len(self.table),
            first_date=min(self.dates),
        )
