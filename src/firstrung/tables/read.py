"""The one reader of star tables. docs/tables.md lists what it understands."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from firstrung.errors import InputError
from firstrung.files import PathLike, are_paths, check_distinct, is_path, name_of
from firstrung.tables.cells import settle_types, with_types
from firstrung.tables.formats import open_file, output_format
from firstrung.tables.matching import Plan, make_plan
from firstrung.tables.memory import open_object, to_frame
from firstrung.tables.names import Bands
from firstrung.tables.source import (
    MAX_BYTES_IN_MEMORY,
    MAX_COLUMNS,
    MAX_ROWS_IN_MEMORY,
    Pieces,
    Source,
    joined,
)
from firstrung.tables.values import Standardiser

CHUNK_ROWS = 2**18
# However small the chunks, stand-ins are told from at least this many rows.
_CONTEXT_ROWS = 2**16


def column_names(path: PathLike) -> list[str]:
    with _naming(path):
        return _open(path).names


def read_table(path: Any) -> pd.DataFrame:
    """A table's columns under their own names; `attrs` holds its units and metadata.

    It takes all that `standardise` takes.
    """
    with _naming(name_of(path)):
        source = _open(path, whole=True)
        frame = to_frame(_whole(source, source.names))
        frame.attrs = dict(source.attrs)
        return frame


def read_stars(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    bands: Sequence[Bands] | None = None,
) -> pd.DataFrame:
    """The `required` and any `optional` quantities, under their standard names.

    No row is dropped: a missing value is NaN. Angles are in degrees, parallaxes in
    mas, proper motions in mas/yr, and `sin_b` is absolute.

    Args:
        columns: The column to take for a quantity, as in `{"mag": "I"}`. A colour may
            be a difference, as in `{"colour": "Jmag-Kmag"}`.
        bands: Which bands may give `mag` and `colour`, the preferred first:
            `names.TIP_BANDS` or `names.DENOISING_BANDS`. Without it, a table that
            offers a choice is refused.

    Returns:
        A frame whose `attrs` are the file's, with `bands` where they are known, and
        `shared_band`: for each colour made from the band of `mag`, the sign s in
        cov(mag, colour) = s * mag_error**2. An optional "release" gives no column, but
        `release_signs`, for `releases.release_of`; all chunks have the same.
    """
    return standardise(path, required, optional, columns=columns, bands=bands)


def standardise(
    table: Any,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    bands: Sequence[Bands] | None = None,
    source: str = "table",
) -> pd.DataFrame:
    """`read_stars` of a path, frame, astropy table, record array or dict of columns.

    Units and masks are honoured; a frame's units are in `attrs["units"]`. The result
    is indexed from 0, and passes through again unchanged. Messages call a table in
    memory `source`.
    """
    with _naming(name_of(table, source)):
        opened = _open(table, whole=True)
        plan = _plan(opened, required, optional, columns, bands)
        cells = _whole(opened, plan.columns or opened.names[:1])
        return Standardiser(plan, opened.attrs).stars(cells, last=True)


def iter_stars(
    path: PathLike | Sequence[PathLike],
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    bands: Sequence[Bands] | None = None,
    rows: int = CHUNK_ROWS,
) -> Iterator[pd.DataFrame]:
    """`read_stars` in chunks of `rows`, each indexed from 0.

    Several files with the same columns are read as one table.
    """
    with _naming(name_of(path)):
        source = _open(path)
        plan = _plan(source, required, optional, columns, bands)
        types = settle_types(source.pieces(plan.columns)) if source.headings else {}
        for _, stars in _chunks(source, plan, plan.columns, rows, types):
            yield stars


def iter_rows_and_stars(
    path: PathLike | Sequence[PathLike],
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    bands: Sequence[Bands] | None = None,
    rows: int = CHUNK_ROWS,
    carried: bool = False,
    bound_for: PathLike | None = None,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each chunk as `read_table` would give it, and as `read_stars` would.

    Args:
        carried: Text columns that give no quantity become numbers only where their
            spelling means nothing.
        bound_for: The file to which the table's own columns will be written. They are
            then `carried` in Arrow's types, and from text to text letter for letter.
    """
    with _naming(name_of(path)):
        source = _open(path)
        plan = _plan(source, required, optional, columns, bands)
        to_text = bound_for and output_format(bound_for) in ("csv", "tsv")
        headings = source.headings if to_text else None
        types = {}
        if source.headings:  # A first pass, so that all chunks agree on the types.
            exact = {*source.names} - {*plan.columns, *source.attrs.get("units", {})}
            pieces = source.pieces(plan.columns if to_text else source.names)
            types = settle_types(pieces, exact if carried or bound_for else ())
        for table, stars in _chunks(source, plan, source.names, rows, types):
            own = (
                table.rename_columns(headings) if headings else with_types(table, types)
            )
            if bound_for:
                frame = own.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
            else:
                frame = to_frame(own)
            frame.attrs = dict(source.attrs)
            yield frame, stars


@contextmanager
def _naming(name: PathLike) -> Iterator[None]:
    """Turn a fault into one line that starts with the table's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {' '.join(str(error).split())}") from None
    except (OSError, ValueError, EOFError, csv.Error, pa.ArrowException) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: cannot be read: {cause}") from None


def _open(table: Any, *, whole: bool = False) -> Source:
    if are_paths(table):
        return _open(table[0], whole=whole) if len(table) == 1 else _open_all(table)
    source = open_file(Path(table)) if is_path(table) else open_object(table)
    if whole and is_path(table) and Path(table).stat().st_size > MAX_BYTES_IN_MEMORY:
        raise InputError(f"is over {MAX_BYTES_IN_MEMORY / 1e9:g} GB, the limit")
    if len(source.names) > MAX_COLUMNS:
        raise InputError(f"has over {MAX_COLUMNS:,} columns, the limit")
    return source


def _open_all(paths: Sequence[PathLike]) -> Source:
    def opened(path: PathLike) -> Source:
        def pieces(columns: Sequence[str]) -> Pieces:
            with _naming(path):
                yield from source.pieces(columns)

        with _naming(path):
            source = _open(path)
        return replace(source, pieces=pieces)

    check_distinct(paths)
    return joined({str(path): opened(path) for path in paths})


def _whole(source: Source, columns: Sequence[str]) -> pa.Table:
    pieces, rows = [], 0
    for piece in source.pieces(columns):
        pieces.append(piece)
        if (rows := source.rows or rows + len(piece)) > MAX_ROWS_IN_MEMORY:
            raise InputError(f"has over {MAX_ROWS_IN_MEMORY:,} rows, the limit")
    table = pa.concat_tables(pieces)
    return with_types(table, settle_types([table])) if source.headings else table


def _plan(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str],
    columns: Mapping[str, str] | None,
    bands: Sequence[Bands] | None,
) -> Plan:
    columns, filters = columns or {}, source.attrs.get("filters", {})
    plan = make_plan(source.names, required, optional, columns, bands, filters)
    # What the file says of its own mag and colour holds while they are the ones taken.
    kept = {name for name, recipe in plan.recipes.items() if recipe.column == name}
    stored = {n: b for n, b in source.attrs.get("bands", {}).items() if n in kept}
    shared = source.attrs.get("shared_band", {}) if "mag" in kept else {}
    allowed = list(dict.fromkeys(option.mag for option in bands or ()))
    if bands and "mag" not in columns and stored.get("mag") not in [None, *allowed]:
        raise InputError(f"its mag is in {stored['mag']}, not {' or '.join(allowed)}")
    shared = {name: sign for name, sign in shared.items() if name in kept}
    return replace(
        plan, bands=stored | plan.bands, shared_band=shared | plan.shared_band
    )


def _chunks(
    source: Source,
    plan: Plan,
    columns: Sequence[str],
    rows: int,
    types: Mapping[str, pa.DataType],
) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
    """Chunks of just `rows` rows, but for the last; one even if the table is empty."""
    standardiser = Standardiser(plan, source.attrs)
    size = rows * math.ceil(_CONTEXT_ROWS / rows)
    for block, last in _blocks(source.pieces(columns), size):
        cells = with_types(block.select(plan.columns), types) if plan.columns else block
        stars = standardiser.stars(cells, last=last)
        for first in range(0, max(len(block), 1), rows):
            chunk = stars.iloc[first : first + rows].reset_index(drop=True)
            yield block.slice(first, rows), chunk


def _blocks(pieces: Pieces, size: int) -> Iterator[tuple[pa.Table, bool]]:
    """Blocks of `size` rows, and whether each is the last, which takes a short rest."""
    waiting = None
    for piece in pieces:
        waiting = piece if waiting is None else pa.concat_tables([waiting, piece])
        while len(waiting) >= size + _CONTEXT_ROWS:
            yield waiting[:size], False
            waiting = waiting[size:]
    yield waiting, True
