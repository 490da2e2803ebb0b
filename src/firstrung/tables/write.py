"""Writing star tables, whole or not at all, in the format that the suffix names."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from firstrung.errors import InputError
from firstrung.files import PathLike, replacing, to_json
from firstrung.numerics.threads import thread_map
from firstrung.tables.parquet import write_parquet
from firstrung.tables.source import MAX_UNSTREAMED_BYTES

FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".fits": "fits",
    ".fit": "fits",
    ".csv": "csv",
    ".csv.gz": "csv",
    ".tsv": "tsv",
    ".tsv.gz": "tsv",
    ".ecsv": "ecsv",
    ".vot": "votable",
    ".xml": "votable",
}
_TEXT_ROWS = 2**14


def check_output(path: PathLike, *inputs: PathLike) -> None:
    """Refuse, before any long work, a path that cannot be written or is an input."""
    path = Path(path)
    _format(path)
    check_writable(path)
    if path.exists() and any(Path(i).exists() and path.samefile(i) for i in inputs):
        raise InputError(f"{path}: is also the input, which would be lost")


def check_writable(path: Path) -> None:
    """Refuse a folder, and a path whose nearest existing parent takes no file."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{path}: {folder} is not a folder that can be written to")


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write `table` without its index. All formats but CSV and TSV keep `attrs`."""
    write_chunks([table], path)


def write_chunks(chunks: Iterable[pd.DataFrame], path: PathLike) -> None:
    """Write frames with the same columns as one table, with the first one's `attrs`.

    Parquet, FITS, CSV and TSV hold one chunk in memory at a time.
    """
    check_output(path)
    kind = _format(Path(path))
    frames = iter(chunks)
    if (first := next(frames, None)) is None:
        raise InputError(f"{path}: there is no table to write")
    attrs: dict[str, Any] = json.loads(to_json(first.attrs))
    if kind == "fits":
        for name in map(str, first.columns):
            if not (name.isascii() and name.isprintable() and len(name) <= 68):
                raise InputError(
                    f"{path}: FITS cannot name a column {name}; use Parquet"
                )
    tables = _alike(chain([first], frames))
    del first
    with replacing(path) as scratch:
        try:
            if kind == "parquet":
                write_parquet(tables, attrs, scratch)
            elif kind == "fits":
                from firstrung.tables.fits import write_fits

                write_fits(tables, attrs, scratch)
            elif kind in ("csv", "tsv"):
                _write_text(tables, scratch, "," if kind == "csv" else "\t")
            else:
                from firstrung.tables.astronomical import write_astronomical

                write_astronomical(_gathered(tables, path), attrs, scratch, kind)
        except pa.ArrowException as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{path}: cannot be written as {kind}: {cause}") from None


def _format(path: Path) -> str:
    for suffix, kind in FORMATS.items():
        if path.name.lower().endswith(suffix):
            return kind
    raise InputError(f"{path}: the name must end in one of {' '.join(FORMATS)}")


def _alike(frames: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    """Each frame in the first one's types. A column with no value there is text."""
    schema = None
    for frame in frames:
        table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
        schema = schema or pa.schema(map(_settled, table.schema, table.columns))
        yield table.select(schema.names).cast(schema)


def _settled(field: pa.Field, column: pa.ChunkedArray) -> pa.Field:
    kind = field.type
    if pa.types.is_null(kind):
        kind = pa.string()
    elif pa.types.is_dictionary(kind):
        kind = kind.value_type
    elif pa.types.is_list(kind) and not column.null_count:
        lengths = column.combine_chunks().value_lengths().unique().to_pylist()
        if len(lengths) == 1 and lengths[0]:
            kind = pa.list_(kind.value_type, lengths[0])
    return field.with_type(kind)


def _write_text(tables: Iterable[pa.Table], path: Path, separator: str) -> None:
    def render(table: pa.Table, header: bool = False) -> pa.Buffer:
        text = pa.BufferOutputStream()
        csv.write_csv(
            table, text, csv.WriteOptions(include_header=header, delimiter=separator)
        )
        # Gzip members may follow one another, so each thread can pack its own.
        if path.suffix.lower() == ".gz":
            return pa.Codec("gzip", 1).compress(text.getvalue())
        return text.getvalue()

    with path.open("wb") as file:
        for number, table in enumerate(tables):
            if number == 0:
                file.write(render(table[:0], header=True))
            for start in range(0, len(table), 16 * _TEXT_ROWS):
                part = table.slice(start, 16 * _TEXT_ROWS)
                rows = range(0, len(part), _TEXT_ROWS)
                slices = [part.slice(row, _TEXT_ROWS) for row in rows]
                file.writelines(thread_map(render, slices))


def _gathered(tables: Iterable[pa.Table], path: PathLike) -> pa.Table:
    parts, size = [], 0
    for table in tables:
        parts.append(table)
        if (size := size + table.nbytes) > MAX_UNSTREAMED_BYTES:
            raise InputError(
                f"{path}: over {MAX_UNSTREAMED_BYTES / 1e9:g} GB, the limit for this "
                "format; use Parquet, FITS or CSV"
            )
    return pa.concat_tables(parts)
