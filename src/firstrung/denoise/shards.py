"""Reading one job's share of a Parquet table, and nothing else of it."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from firstrung.files import PathLike
from firstrung.tables.memory import to_frame
from firstrung.tables.parquet import open_parquet


def read_shard(
    path: PathLike, index: int = 0, count: int = 1
) -> Iterator[pd.DataFrame]:
    """The rows of shard `index` of `count`, in chunks. An empty shard has one chunk."""
    attrs = open_parquet(path).attrs
    for table in _pieces(path, index, count):
        chunk = to_frame(table)
        chunk.attrs = dict(attrs)
        yield chunk


def _pieces(path: PathLike, index: int, count: int) -> Iterator[pa.Table]:
    with pq.ParquetFile(path) as file:
        layout = file.metadata
        start, stop = (layout.num_rows * k // count for k in (index, index + 1))
        if start == stop:
            yield file.schema_arrow.empty_table()
            return
        first = 0
        for group in range(layout.num_row_groups):
            last = first + layout.row_group(group).num_rows
            if first < stop and start < last:
                yield file.read_row_group(group)[max(start - first, 0) : stop - first]
            first = last
