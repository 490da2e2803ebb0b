"""Parquet, the format between rules."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from firstrung.tables.source import Pieces, Source

_ATTRS_KEY = b"PANDAS_ATTRS"  # So that pandas.read_parquet restores them too.
_ASTROPY_KEY = b"table_meta_yaml"
_GROUP_ROWS = 2**18


def open_parquet(content: Path | pa.Buffer) -> Source:
    with pq.ParquetFile(content) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
    metadata = schema.metadata or {}
    attrs = json.loads(metadata.get(_ATTRS_KEY, b"{}"))
    if _ASTROPY_KEY in metadata:
        return _written_by_astropy(content)

    def whole(columns: Sequence[str]) -> pa.Table:
        with pq.ParquetFile(content) as file:
            return file.read(columns)

    def pieces(columns: Sequence[str]) -> Pieces:
        yield schema.empty_table().select(columns)
        with pq.ParquetFile(content, buffer_size=2**20, pre_buffer=False) as file:
            for batch in file.iter_batches(columns=columns):
                yield pa.Table.from_batches([batch])

    names = [name for name in schema.names if not name.startswith("__index_level_")]
    return Source(names, pieces, attrs, rows, whole)


def write_parquet(
    tables: Iterable[pa.Table], attrs: dict[str, Any], path: Path
) -> None:
    writer = None
    try:
        for table in tables:
            writer = writer or pq.ParquetWriter(
                path,
                table.schema.with_metadata({_ATTRS_KEY: json.dumps(attrs)}),
                # Measurements seldom repeat; looking for repeats would take longest.
                use_dictionary=[
                    field.name
                    for field in table.schema
                    if not pa.types.is_primitive(field.type)
                ],
                write_statistics=False,
            )
            writer.write_table(table, row_group_size=_GROUP_ROWS)
    finally:
        if writer:
            writer.close()


def _written_by_astropy(content: Path | pa.Buffer) -> Source:
    """Its units and masks are stored in a way of its own."""
    from astropy.table import Table

    from firstrung.tables.astronomical import from_astropy

    file = content if isinstance(content, Path) else pa.BufferReader(content)
    return from_astropy(Table.read(file, format="parquet"))
