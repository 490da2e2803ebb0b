"""Writing star tables."""

import pandas as pd

from firstrung.files import PathLike, replacing


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write whole or not at all, in the suffix's format, with `attrs` as metadata."""
    with replacing(path) as scratch:
        table.to_parquet(scratch, index=False)
