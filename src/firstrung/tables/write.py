"""Writing star tables, whole or not at all, in the format that the suffix names."""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from firstrung.errors import InputError
from firstrung.files import PathLike, check_outputs, is_path, replacing, to_json
from firstrung.tables.formats import output_format
from firstrung.tables.memory import open_object
from firstrung.tables.parquet import write_parquet
from firstrung.tables.read import iter_rows_and_stars
from firstrung.tables.source import Pieces, Source, Unwritable
from firstrung.tables.text import write_text


def check_output(path: PathLike, *inputs: PathLike) -> None:
    """Refuse, before any long work, a path that cannot be written or is an input."""
    output_format(path)
    check_outputs(inputs, [path])


def write_table(table: Any, path: PathLike) -> None:
    """Write a frame, astropy table, record array, dict of columns or another file.

    A frame's index is left out. All formats but CSV and TSV keep units and `attrs`.
    """
    if is_path(table):
        chunks = iter_rows_and_stars(table, [], bound_for=path)
        write_chunks((rows for rows, _ in chunks), path)
    else:
        write_chunks([table], path)


def write_chunks(chunks: Iterable[Any], path: PathLike) -> None:
    """Write tables with the same columns as one, with the first one's `attrs`.

    One chunk is in memory at a time, but for VOTable, and FITS with ragged arrays.
    """
    check_output(path)
    kind = output_format(path)
    sources = map(open_object, chunks)
    if (first := next(sources, None)) is None:
        raise InputError(f"{path}: there is no table to write")
    attrs: dict[str, Any] = json.loads(to_json(first.attrs))
    tables = _alike(chain([first], sources))
    del first
    with replacing(path) as scratch:
        try:
            _write(tables, attrs, scratch, kind)
        except (Unwritable, pa.ArrowException) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{path}: cannot be written as {kind}: {cause}") from None


def _write(tables: Pieces, attrs: dict[str, Any], path: Path, kind: str) -> None:
    """Astropy is imported only for the formats that need it."""
    if kind == "parquet":
        write_parquet(tables, attrs, path)
    elif kind == "fits":
        from firstrung.tables.fits import write_fits

        write_fits(tables, attrs, path)
    elif kind == "ecsv":
        from firstrung.tables.ecsv import write_ecsv

        write_ecsv(tables, attrs, path)
    elif kind == "votable":
        from firstrung.tables.astronomical import write_votable

        write_votable(tables, attrs, path)
    else:
        with path.open("wb") as file:
            separator = "," if kind == "csv" else "\t"
            write_text(tables, file, separator, zipped=path.suffix.lower() == ".gz")


def _alike(sources: Iterable[Source]) -> Pieces:
    """Each chunk in the first one's types. A column with no value there is text."""
    schema = None
    for source in sources:
        table = next(source.pieces(schema.names if schema else source.names))
        schema = schema or pa.schema(map(_settled, table.schema))
        yield table.cast(schema)


def _settled(field: pa.Field) -> pa.Field:
    if pa.types.is_dictionary(field.type):
        return field.with_type(field.type.value_type)
    return field.with_type(pa.string()) if pa.types.is_null(field.type) else field
