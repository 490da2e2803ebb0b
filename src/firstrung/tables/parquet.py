"""Parquet, the format between rules."""

import json
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from firstrung.files import PathLike
from firstrung.tables.memory import open_object
from firstrung.tables.source import Pieces, Source

_ATTRS_KEY = b"PANDAS_ATTRS"  # So that pandas.read_parquet restores them too.
_ASTROPY_KEY = b"table_meta_yaml"
_GROUP_ROWS = 2**18


def open_parquet(path: PathLike) -> Source:
    with pq.ParquetFile(os.fspath(path)) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
    metadata = schema.metadata or {}
    if _ASTROPY_KEY in metadata:  # Astropy has its own way to store units and masks.
        from astropy.table import Table

        return open_object(Table.read(os.fspath(path), format="parquet"))

    def pieces(columns: Sequence[str]) -> Pieces:
        yield schema.empty_table().select(columns)
        with pq.ParquetFile(
            os.fspath(path), buffer_size=2**20, pre_buffer=False
        ) as file:
            for batch in file.iter_batches(_GROUP_ROWS // 2, columns=columns):
                yield pa.table(batch).select(columns)

    names = [name for name in schema.names if not name.startswith("__index_level_")]
    return Source(names, pieces, json.loads(metadata.get(_ATTRS_KEY, b"{}")), rows)


def write_parquet(tables: Pieces, attrs: dict[str, Any], path: Path) -> None:
    first = next(tables)
    schema = first.schema.with_metadata({_ATTRS_KEY: json.dumps(attrs)})
    # Measurements seldom repeat; looking for repeats would take longest.
    texts = [field.name for field in schema if not pa.types.is_primitive(field.type)]
    # By the range of an identifier or a pixel, a reader can skip whole groups of rows.
    keys = [field.name for field in schema if pa.types.is_integer(field.type)]
    with pq.ParquetWriter(
        path, schema, use_dictionary=texts, write_statistics=keys
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table, row_group_size=_GROUP_ROWS)
