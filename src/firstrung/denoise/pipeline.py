"""From a table of stars to de-noised parallaxes, in one call."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from firstrung.denoise.dereddening import dereddened, flag_unmapped
from firstrung.denoise.learning import prior_for, stored_prior, training_sample
from firstrung.denoise.posterior.summaries import (
    sample_posterior,
    summarise_posteriors,
    window_of,
)
from firstrung.denoise.prior.stored import AnyPrior
from firstrung.denoise.prior.subsample import Subsample
from firstrung.denoise.reading import prepared, read_prepared, table_request
from firstrung.denoise.settings import Dust, Options
from firstrung.errors import FitError, InputError
from firstrung.files import PathLike, are_paths, check_outputs, is_path, name_of
from firstrung.tables.formats import output_format
from firstrung.tables.read import (
    CHUNK_ROWS,
    iter_rows_and_stars,
    iter_stars,
    read_table,
)
from firstrung.tables.write import write_chunks

_PREVIEW_STARS = 200_000
_DRAWS_A_CHUNK = 2**23


@dataclass(frozen=True)
class Denoised:
    """The outcome of a run.

    Attributes:
        table: the table's own columns, any standard ones it lacks, and the results.
            From `denoise_file`, which has written all that, it is `stars`.
        stars: the standard columns in their standard units, and the results. From
            `denoise_file`, a random sample of the rows.
        flags: the number of rows with each flag; "" counts those with none.
    """

    table: pd.DataFrame
    stars: pd.DataFrame
    prior: AnyPrior
    flags: dict[str, int]


def denoise_table(table: Any, **options: Any) -> Denoised:
    """De-noise a file, frame, astropy table or dict, with the keywords of `Options`.

    Every row and column is kept, in order and under a frame's own index.
    """
    run = _Run(Options(**options), name_of(table))
    observed = read_prepared(table, run.options, run.stored)
    run.learn([observed])
    stars = run.with_dust(observed, 0)
    results = run.results(stars)
    if is_path(table):
        chunks = iter_rows_and_stars(table, **run.request, carried=True)
        own = pd.concat([rows for rows, _ in chunks], ignore_index=True)
    else:
        own = table if isinstance(table, pd.DataFrame) else read_table(table)
    new = run.added(stars).columns
    added = stars[[name for name in stars if name in new or name not in own]]
    whole = _beside(own.rename(columns=str), _beside(added, results), exactly=True)
    whole.attrs = stars.attrs | whole.attrs
    flags = results["flag"].value_counts().to_dict()
    return Denoised(whole, _beside(stars, results), run.prior, flags)


def denoise_file(
    path: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    pdfs: PathLike | None = None,
    **options: Any,
) -> Denoised:
    """Write each row of `path`, with its own columns and the results, to `out`.

    Several files with the same columns count as one table. Memory does not grow with
    it, unless there is a dust map. `pdfs` names an HDF5 file for `write_pdfs`.
    """
    run = _Run(Options(**options), name_of(path))
    output_format(out)
    tables = path if are_paths(path) else [path]
    inputs = filter(is_path, (*tables, run.options.prior, run.options.dust_map))
    check_outputs(inputs, [out, pdfs])
    checkpoint = Path(f"{out}.dust-checkpoint.npz")

    def chunks() -> Iterator[pd.DataFrame]:
        return iter_stars(path, **run.request)

    run.learn(chunks(), run.prepared, checkpoint)
    flags: Counter[str] = Counter()
    preview = Subsample(_PREVIEW_STARS, run.options.seed)

    def finished() -> Iterator[pd.DataFrame]:
        size = min(CHUNK_ROWS, _DRAWS_A_CHUNK // max(run.options.samples, 1))
        for rows, observed in iter_rows_and_stars(
            path, **run.request, rows=size, bound_for=out
        ):
            stars = run.with_dust(run.prepared(observed), flags.total())
            results = run.results(stars)
            flags.update(results["flag"].value_counts().to_dict())
            preview.add(_beside(stars, results.filter(regex="^(?!parallax_sample)")))
            yield _beside(rows, _beside(run.added(stars), results))

    write_chunks(finished(), out)
    if pdfs:
        from firstrung.denoise.posterior.pdf_file import write_pdfs

        write_pdfs(run.corrected(chunks()), run.prior, pdfs, window=run.window)
    if run.options.dust_map:
        checkpoint.unlink(missing_ok=True)
    stars = preview.table()
    return Denoised(stars, stars, run.prior, dict(flags))


class _Run:
    """What `denoise_table` and `denoise_file` share. `learn` sets `prior`."""

    def __init__(self, options: Options, name: str) -> None:
        self.options, self.name, self.window = options, name, window_of(options.paper)
        self.stored = stored_prior(options)
        self.request = table_request(options, self.stored)
        self.dust: pd.DataFrame | None = None
        self.generator = np.random.default_rng(options.seed)

    def prepared(self, stars: pd.DataFrame) -> pd.DataFrame:
        return prepared(stars, self.options, self.stored)

    def added(self, stars: pd.DataFrame) -> pd.DataFrame:
        """The columns that no table is asked for, such as `zero_point`."""
        asked = [*self.request["required"], *self.request["optional"]]
        return stars.drop(columns=asked, errors="ignore")

    def learn(
        self,
        chunks: Iterable[pd.DataFrame],
        prepare: Callable[[pd.DataFrame], pd.DataFrame] = lambda stars: stars,
        checkpoint: Path | None = None,
    ) -> None:
        options = self.options
        if not options.dust_map:
            stars = prepare(training_sample(chunks, options))
            with self._naming():
                self.prior = prior_for(stars, options, self.stored)
            return

        from firstrung.denoise.dust import solve_dust

        stars = prepare(pd.concat(chunks, ignore_index=True))
        with self._naming():
            dust = Dust(rounds=options.dust_rounds)
            solution = solve_dust(stars, options, self.stored, dust, checkpoint)
        self.prior, self.dust = solution.prior, solution.stars.drop(columns=list(stars))

    def with_dust(self, stars: pd.DataFrame, first_row: int) -> pd.DataFrame:
        """`stars`, with their reddening and dereddened photometry if there is any."""
        if self.dust is None:
            return stars
        part = self.dust.iloc[first_row : first_row + len(stars)]
        return _beside(stars, part.set_axis(stars.index))

    def corrected(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        first_row = 0
        for stars in chunks:
            yield dereddened(self.with_dust(self.prepared(stars), first_row))
            first_row += len(stars)

    def results(self, stars: pd.DataFrame) -> pd.DataFrame:
        options, clear = self.options, dereddened(stars)
        results = summarise_posteriors(
            clear, self.prior, window=self.window, levels=options.levels
        )
        if size := options.samples:
            draws = sample_posterior(
                clear, self.prior, size, seed=self.generator, window=self.window
            )
            names = [f"parallax_sample_{number + 1}" for number in range(size)]
            results = _beside(results, pd.DataFrame(draws, stars.index, names))
        return flag_unmapped(results, stars)

    @contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except (InputError, FitError) as error:
            raise type(error)(f"{self.name}: {error}") from None


def _beside(
    left: pd.DataFrame, right: pd.DataFrame, *, exactly: bool = False
) -> pd.DataFrame:
    """Both tables' columns. One on the left whose name is taken gains `input_`.

    Some formats do not tell capitals apart, so only `exactly` does here.
    """
    spelling = str if exactly else str.lower
    taken, needed = set(map(spelling, (*left, *right))), set(map(spelling, right))
    renamed = {}
    for name in (name for name in left if spelling(name) in needed):
        renamed[name] = name
        while spelling(renamed[name]) in taken:
            renamed[name] = f"input_{renamed[name]}"
        taken.add(spelling(renamed[name]))
    table = pd.concat([left.rename(columns=renamed), right], axis=1)
    units = {renamed.get(n, n): unit for n, unit in left.attrs.get("units", {}).items()}
    table.attrs = {**left.attrs, "units": units | right.attrs.get("units", {})}
    if right.attrs.get("simulated"):
        table.attrs["simulated"] = True
    return table
