"""Reading tables once, into a part from which any region's stars are quickly had."""

from collections.abc import Iterator, Sequence
from typing import Any

import healpy
import numpy as np
import pandas as pd

from firstrung.denoise.learning import stored_prior
from firstrung.denoise.reading import prepared, table_request
from firstrung.denoise.screening import has_parallax, known
from firstrung.denoise.settings import Options
from firstrung.denoise.sky.plan import CELL, ORDER, UNPLACED
from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.releases import UNTOLD, astrometry_of
from firstrung.tables.read import iter_stars
from firstrung.tables.write import write_chunks, write_table

_SORTED_ROWS = 2**19
# Each is a row group, which a region reads only if it has cells in common with it.
_GROUP_ROWS = 2**15


def sort_tables(
    tables: Sequence[str], part: PathLike, counts: PathLike, options: Options
) -> None:
    """Write the standard columns to `part`, and the rows in each cell to `counts`.

    Each star has its `table` and its `row` there, so that it can be traced.
    """
    stored = stored_prior(options)
    request = table_request(options, stored)
    contents: dict[str, dict[str, Any]] = {}
    counted = []

    def groups() -> Iterator[pd.DataFrame]:
        for table in tables:
            first = 0
            for chunk in iter_stars(table, **request, rows=_SORTED_ROWS):
                if chunk.empty:
                    raise InputError(f"{table}: has no rows")
                rows = first + np.arange(len(chunk))
                first += len(chunk)
                stars = prepared(chunk, options, stored).assign(table=table, row=rows)
                if not {"ra", "dec"} <= set(stars):
                    raise InputError(f"{table}: has no ra and dec, which regions need")
                stars[CELL] = cells_of(stars)
                contents[table] = _contents(stars)
                check_alike({name: contents[name] for name in (tables[0], table)})
                counted.append(_counts(stars))
                order = np.argsort(stars[CELL].to_numpy(), kind="stable")
                for start in range(0, len(order), _GROUP_ROWS):
                    yield stars.take(order[start : start + _GROUP_ROWS])

    write_chunks(groups(), part)
    total = pd.concat(counted).groupby(CELL).sum().reset_index()
    total.attrs = {"contents": contents}
    write_table(total, counts)


def cells_of(stars: pd.DataFrame) -> np.ndarray:
    placed = known(stars, "position")
    ra, dec = (stars[name].to_numpy()[placed] for name in ("ra", "dec"))
    cells = np.full(len(stars), UNPLACED, np.int32)
    cells[placed] = healpy.ang2pix(
        2**ORDER, ra, dec.clip(-90, 90), nest=True, lonlat=True
    )
    return cells


def check_alike(contents: dict[str, dict[str, Any]]) -> None:
    """Refuse tables that one prior could not describe, or one catalogue not hold."""
    (first, usual), *others = contents.items()
    for table, own in others:
        for name in {**usual, **own}:
            if usual.get(name) != own.get(name):
                raise InputError(
                    f"{table}: its {name} is {own.get(name, 'missing')}, and that of "
                    f"{first} {usual.get(name, 'missing')}; the tables must be alike"
                )


def _contents(stars: pd.DataFrame) -> dict[str, Any]:
    kinds = {"f": "numbers", "i": "integers"}
    return {
        **{f"column {n}": kinds.get(t.kind, "text") for n, t in stars.dtypes.items()},
        **{f"{n}'s band": band for n, band in stars.attrs.get("bands", {}).items()},
        "astrometry": astrometry_of(stars.attrs.get("release", UNTOLD.name)),
        "origin": "simulated" if stars.attrs.get("simulated") else "observed",
    }


def _counts(stars: pd.DataFrame) -> pd.DataFrame:
    cells, places, rows = np.unique(
        stars[CELL].to_numpy(), return_inverse=True, return_counts=True
    )
    parallaxes = np.bincount(places[has_parallax(stars)], minlength=len(cells))
    return pd.DataFrame({CELL: cells, "rows": rows, "parallaxes": parallaxes})
