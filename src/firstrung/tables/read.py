"""The one reader of star tables."""

from collections.abc import Mapping, Sequence

import pandas as pd

from firstrung.files import PathLike


def read_table(path: PathLike) -> pd.DataFrame:
    """The file's columns under their own names; `attrs` holds its metadata."""
    return (
        pd.read_parquet(path) if str(path).endswith(".parquet") else pd.read_csv(path)
    )


def read_stars(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The `required` and any `optional` quantities, under their standard names."""
    table = read_table(path).rename(columns={v: k for k, v in (columns or {}).items()})
    return table[[*required, *(name for name in optional if name in table)]]
