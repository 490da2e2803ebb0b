"""Fitting one region's prior and de-noising its stars, in bounded memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from firstrung.denoise.learning import prior_for, stored_prior, training_sample
from firstrung.denoise.posterior.summaries import summarise_posteriors, window_of
from firstrung.denoise.prior.stored import write_prior
from firstrung.denoise.screening import column, has_parallax
from firstrung.denoise.settings import Options
from firstrung.denoise.sky.plan import CELL, Region, Span, overlaps
from firstrung.errors import FitError, InputError
from firstrung.files import PathLike
from firstrung.stored import Stored
from firstrung.tables.memory import to_frame
from firstrung.tables.parquet import open_parquet
from firstrung.tables.write import write_chunks

STARS, PRIOR, TALLY = "stars.parquet", "prior.json", "tally.json"
_CHUNK_ROWS = 2**18


@dataclass(frozen=True)
class Tally(Stored):
    """A region's rows with each flag, an earlier row's source_id, and a zero point."""

    FORMAT: ClassVar[str] = "firstrung-sky-tally"

    flags: dict[str, int]
    repeats: int
    corrected: int


def denoise_region(region: Region, folder: PathLike, options: Options) -> None:
    """Write `PRIOR`, `STARS` and, last, `TALLY` into `folder`."""
    folder = Path(folder)
    sample = training_sample(_taught(region, options.seed), options)
    try:
        prior = prior_for(sample, options, stored_prior(options))
    except (InputError, FitError) as error:
        raise type(error)(f"region {folder.name}: {error}") from None
    write_prior(prior, folder / PRIOR)
    del sample
    flags: Counter[str] = Counter()
    identifiers, corrected = [], []

    def finished() -> Iterator[pd.DataFrame]:
        for stars in read_cells(region.parts, [region.cells]):
            results = summarise_posteriors(
                stars, prior, window=window_of(options.paper), levels=options.levels
            )
            flags.update(results["flag"].value_counts().to_dict())
            identifiers.append(stars.filter(["source_id"]).dropna())
            subtracted = has_parallax(stars) & (column(stars, "zero_point", 0) != 0)
            corrected.append(int(subtracted.sum()))
            table = stars.assign(**results)
            # Seven digits are enough for all but a position, and halve a terabyte.
            rounded = table.select_dtypes(float).columns.drop(["ra", "dec"])
            table = table.astype(dict.fromkeys(rounded, np.float32))
            units = stars.attrs.get("units", {}) | results.attrs["units"]
            table.attrs = stars.attrs | results.attrs | {"units": units}
            yield table

    write_chunks(finished(), folder / STARS)
    if flags.total() != region.rows:
        raise InputError(
            f"region {folder.name}: has {flags.total():,} rows, and {region.rows:,} "
            "were counted; sort the tables again"
        )
    repeats = int(pd.concat(identifiers).duplicated().sum())
    Tally(dict(sorted(flags.items())), repeats, sum(corrected)).save(folder / TALLY)


def read_cells(parts: Sequence[str], spans: Sequence[Span]) -> Iterator[pd.DataFrame]:
    """The stars in these cells, in the parts' order, in chunks indexed from 0."""
    edges, attrs = np.sort(np.ravel(spans)), open_parquet(parts[0]).attrs
    waiting: list[pd.DataFrame] = []

    def chunk() -> pd.DataFrame:
        stars = pd.concat(waiting, ignore_index=True)
        stars.attrs = dict(attrs)
        waiting.clear()
        return stars

    for part in parts:
        with pq.ParquetFile(part) as file:
            place = file.schema_arrow.get_field_index(CELL)
            for group in range(file.num_row_groups):
                cells = file.metadata.row_group(group).column(place).statistics
                if not overlaps(cells.min, cells.max, spans):
                    continue
                # One stray star stretches a group's range over much of the sky.
                listed = file.read_row_group(group, [CELL], use_threads=False)[CELL]
                inside = np.searchsorted(edges, listed, side="right") % 2 == 1
                if inside.any():
                    table = file.read_row_group(group, use_threads=False)
                    waiting.append(to_frame(table.filter(inside)))
                if sum(map(len, waiting)) >= _CHUNK_ROWS:
                    yield chunk()
    if waiting:
        yield chunk()


def _taught(region: Region, seed: int) -> Iterator[pd.DataFrame]:
    """The stars with a parallax: all of the region's, and a share of its margin's."""
    generator = np.random.default_rng([seed, 1])
    for stars in read_cells(region.parts, [region.cells, *region.margin]):
        own = stars[CELL].between(*region.cells, inclusive="left")
        chosen = generator.random(len(stars)) < region.margin_share
        yield stars[(own | chosen) & has_parallax(stars)]
