"""The one reader of star tables. docs/tables.md lists what it understands."""

import csv
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.tables.formats import open_file
from firstrung.tables.matching import Plan, make_plan
from firstrung.tables.names import Bands
from firstrung.tables.source import (
    MAX_BYTES_IN_MEMORY,
    MAX_ROWS_IN_MEMORY,
    Pieces,
    Source,
    distinct,
    to_frame,
)
from firstrung.tables.values import follow

CHUNK_ROWS = 2**18


def column_names(path: PathLike) -> list[str]:
    with _naming(path):
        return open_file(Path(path)).names


def read_table(table: Any) -> pd.DataFrame:
    """The columns of a path or table under their own names, and metadata as `attrs`."""
    on_disk = isinstance(table, str) or hasattr(table, "__fspath__")
    with _naming(table if on_disk else "table"):
        source = _open_whole(table) if on_disk else _open_object(table)
        return _with_attrs(to_frame(_whole(source, source.names)), source.attrs)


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
        cov(mag, colour) = s * mag_error**2.
    """
    with _naming(path):
        return _stars(_open_whole(path), required, optional, columns, bands)


def standardise(
    table: Any,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    bands: Sequence[Bands] | None = None,
    source: str = "table",
) -> pd.DataFrame:
    """`read_stars` of a path, frame, astropy table, record array or dict of arrays.

    Messages call a table in memory `source`.
    """
    if isinstance(table, str) or hasattr(table, "__fspath__"):
        return read_stars(table, required, optional, columns=columns, bands=bands)
    with _naming(source):
        return _stars(_open_object(table), required, optional, columns, bands)


def iter_stars(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    bands: Sequence[Bands] | None = None,
    rows: int = CHUNK_ROWS,
) -> Iterator[pd.DataFrame]:
    """`read_stars` in chunks of `rows`, each indexed from 0."""
    with _naming(path):
        source = open_file(Path(path))
        plan = _plan(source, required, optional, columns, bands)
        for _, stars in _chunks(source, plan, plan.columns, rows):
            yield stars


def iter_rows_and_stars(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    bands: Sequence[Bands] | None = None,
    rows: int = CHUNK_ROWS,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each chunk as `read_table` would give it, and as `read_stars` would."""
    with _naming(path):
        source = open_file(Path(path))
        plan = _plan(source, required, optional, columns, bands)
        for table, stars in _chunks(source, plan, source.names, rows):
            yield _with_attrs(to_frame(table), source.attrs), stars


@contextmanager
def _naming(name: PathLike) -> Iterator[None]:
    """Turn a fault into one line that starts with the table's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {' '.join(str(error).split())}") from None
    except (
        OSError,
        ValueError,
        EOFError,
        zlib.error,
        csv.Error,
        pa.ArrowException,
    ) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: cannot be read: {cause}") from None


def _open_whole(path: PathLike) -> Source:
    source = open_file(Path(path))
    if (source.rows or 0) > MAX_ROWS_IN_MEMORY:
        raise InputError(f"has over {MAX_ROWS_IN_MEMORY:,} rows, the limit")
    if Path(path).stat().st_size > MAX_BYTES_IN_MEMORY:
        raise InputError(f"is over {MAX_BYTES_IN_MEMORY / 1e9:g} GB, the limit")
    return source


def _open_object(table: Any) -> Source:
    if isinstance(table, Mapping) and not any(
        hasattr(column, "unit") or hasattr(column, "mask") for column in table.values()
    ):
        table = pd.DataFrame(table)
    if not isinstance(table, pd.DataFrame):
        if not hasattr(table, "dtype") and not isinstance(table, Mapping):
            raise InputError(f"is a {type(table).__name__}, not a path or a table")

        from astropy.table import Table

        from firstrung.tables.astronomical import from_astropy

        return from_astropy(Table(table, copy=False))
    names = distinct([str(name) for name in table.columns])

    def pieces(columns: Sequence[str]) -> Pieces:
        arrays = [_to_array(table.iloc[:, names.index(name)]) for name in columns]
        yield pa.table(arrays, names=columns)

    return Source(names, pieces, table.attrs, len(table))


def _to_array(column: pd.Series) -> pa.Array:
    if column.dtype == object:  # Python objects may be numbers and text together.
        column = column.astype("str")
    elif not getattr(column.dtype, "isnative", True):  # As FITS stores them.
        column = pd.Series(column.to_numpy(column.dtype.newbyteorder("=")))
    return pa.array(column)


def _whole(source: Source, columns: Sequence[str]) -> pa.Table:
    if source.whole:
        return source.whole(columns)
    return pa.concat_tables(source.pieces(columns))


def _plan(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str],
    columns: Mapping[str, str] | None,
    bands: Sequence[Bands] | None,
) -> Plan:
    plan = make_plan(source.names, required, optional, columns or {}, bands)
    # What the file says of its own mag and colour holds while they are the ones taken.
    kept = {name for name, recipe in plan.recipes.items() if recipe.column == name}
    stored = {n: b for n, b in source.attrs.get("bands", {}).items() if n in kept}
    shared = source.attrs.get("shared_band", {}) if "mag" in kept else {}
    allowed = list(dict.fromkeys(option.mag for option in bands or ()))
    if (
        bands
        and "mag" not in (columns or {})
        and stored.get("mag") not in [None, *allowed]
    ):
        raise InputError(f"its mag is in {stored['mag']}, not {' or '.join(allowed)}")
    shared = {name: sign for name, sign in shared.items() if name in kept}
    return Plan(plan.recipes, stored | plan.bands, shared | plan.shared_band)


def _stars(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str],
    columns: Mapping[str, str] | None,
    bands: Sequence[Bands] | None,
) -> pd.DataFrame:
    plan = _plan(source, required, optional, columns, bands)
    return _standard(source, plan, _whole(source, plan.columns or source.names[:1]))


def _standard(
    source: Source, plan: Plan, table: pa.Table, first: int | None = None
) -> pd.DataFrame:
    stars = follow(plan, table, source.attrs.get("units", {}), first)
    own = {"units": {}, "bands": plan.bands, "shared_band": plan.shared_band}
    attrs = {name: value for name, value in source.attrs.items() if name not in own}
    return _with_attrs(stars, attrs | {name: v for name, v in own.items() if v})


def _chunks(
    source: Source, plan: Plan, columns: Sequence[str], rows: int
) -> Iterator[tuple[pa.Table, pd.DataFrame]]:
    """Chunks of just `rows` rows, but for the last; one even if the table is empty."""
    waiting, first = None, 0
    for piece in source.pieces(columns):
        waiting = piece if waiting is None else pa.concat_tables([waiting, piece])
        while len(waiting) > rows:
            yield waiting[:rows], _standard(source, plan, waiting[:rows], first)
            waiting, first = waiting[rows:], first + rows
    assert waiting is not None
    yield waiting, _standard(source, plan, waiting, first)


def _with_attrs(frame: pd.DataFrame, attrs: Mapping[str, Any]) -> pd.DataFrame:
    frame.attrs = dict(attrs)
    return frame
