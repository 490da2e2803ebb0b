"""Storing a downloaded table with its provenance."""

from collections.abc import Mapping, Sequence

import pandas as pd

from firstrung.archives.provenance import write_provenance
from firstrung.files import PathLike
from firstrung.tables.write import write_table


def store_download(
    table: pd.DataFrame,
    paths: Mapping[str, PathLike],
    *,
    endpoint: str,
    query: object,
    dates: Sequence[str],
) -> None:
    """Write the paths "table" and "provenance". `dates` are those of its pieces."""
    write_table(table, paths["table"])
    write_provenance(
        paths["table"],
        paths["provenance"],
        endpoint=endpoint,
        query=query,
        date=max(dates),
        rows=len(table),
        first_date=min(dates),
    )
