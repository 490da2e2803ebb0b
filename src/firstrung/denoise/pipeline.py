"""From a table of stars to de-noised parallaxes, in one call."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from firstrung.denoise.dereddening import dereddened, flag_unmapped
from firstrung.denoise.options import Options
from firstrung.denoise.posterior.summaries import apply_prior, sample_posterior
from firstrung.denoise.prior.compatibility import check_photometry
from firstrung.denoise.prior.stored import Prior
from firstrung.denoise.prior.subsample import Subsample
from firstrung.denoise.prior.training import fit_prior
from firstrung.denoise.recipe import (
    MOST_TRAINING_STARS,
    fit_settings,
    stored_prior,
    table_request,
)
from firstrung.errors import FitError, InputError
from firstrung.files import PathLike
from firstrung.tables.read import (
    CHUNK_ROWS,
    iter_rows_and_stars,
    iter_stars,
    standardise,
)
from firstrung.tables.write import check_output, check_writable, write_chunks

_PREVIEW_STARS = 200_000
_DRAWS_A_CHUNK = 2**23


@dataclass(frozen=True)
class Denoised:
    """The outcome of a run.

    Attributes:
        table: the stars under their standard names, with the columns of
            `posterior.apply_prior`. From `denoise_file`, a random sample of them.
        flags: the number of rows with each flag; "" counts the de-noised ones.
    """

    table: pd.DataFrame
    prior: Prior
    flags: dict[str, int]


def denoise_table(table: Any, **options: Any) -> Denoised:
    """De-noise a file, frame or astropy table. The options are those of `Options`.

    Every row is kept, in order and under a frame's own index.
    """
    run = _Run(Options(**options), table if _is_path(table) else "table")
    stars = run.labelled(standardise(table, **run.request))
    if isinstance(table, pd.DataFrame):
        stars.index = table.index
    run.learn(lambda: [stars])
    stars = run.with_dust(stars, 0)
    result = _beside(stars, run.results(stars))
    return Denoised(result, run.prior, result["flag"].value_counts().to_dict())


def denoise_file(
    path: PathLike, out: PathLike, *, pdfs: PathLike | None = None, **options: Any
) -> Denoised:
    """Write each row of `path`, with its own columns and the results, to `out`.

    Memory does not grow with the table, unless there is a dust map. `pdfs` names an
    HDF5 file for `pdf_file.write_pdfs`.
    """
    run = _Run(Options(**options), path)
    inputs = [p for p in (path, run.options.prior, run.options.dust_map) if _is_path(p)]
    check_output(out, *inputs)
    check_outputs(inputs, [out, pdfs])
    checkpoint = Path(f"{out}.dust-checkpoint.npz")

    def chunks() -> Iterator[pd.DataFrame]:
        return map(run.labelled, iter_stars(path, **run.request))

    run.learn(chunks, checkpoint)
    flags: Counter[str] = Counter()
    preview = Subsample(_PREVIEW_STARS, run.options.seed)

    def finished() -> Iterator[pd.DataFrame]:
        size = min(CHUNK_ROWS, _DRAWS_A_CHUNK // max(run.options.samples, 1))
        for rows, observed in iter_rows_and_stars(
            path, **run.request, rows=size, bound_for=out
        ):
            stars = run.with_dust(run.labelled(observed), flags.total())
            results = run.results(stars)
            flags.update(results["flag"].value_counts().to_dict())
            preview.add(_beside(stars, results.filter(regex="^(?!parallax_sample)")))
            yield _beside(rows, _beside(stars.drop(columns=list(observed)), results))

    write_chunks(finished(), out)
    if pdfs:
        from firstrung.denoise.posterior.pdf_file import write_pdfs

        write_pdfs(run.corrected(chunks()), run.prior, pdfs, window=run.options.window)
    if run.options.dust_map:
        checkpoint.unlink(missing_ok=True)
    return Denoised(preview.table(), run.prior, dict(flags))


def check_outputs(inputs: Iterable[Any], outputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that cannot be written, or would replace an input or another."""
    taken = [Path(path).resolve() for path in inputs if path]
    for path in (Path(path) for path in outputs if path):
        check_writable(path)
        if path.resolve() in taken or (
            path.exists() and any(p.exists() and path.samefile(p) for p in taken)
        ):
            raise InputError(f"{path}: is named twice, and one file would be lost")
        taken.append(path.resolve())


class _Run:
    """What `denoise_table` and `denoise_file` share. `learn` sets `prior`."""

    def __init__(self, options: Options, name: Any) -> None:
        self.options, self.name = options, name
        self.stored = stored_prior(options)
        self.request = table_request(options, self.stored)
        self.dust: pd.DataFrame | None = None
        self.generator = np.random.default_rng(options.seed)

    def labelled(self, stars: pd.DataFrame) -> pd.DataFrame:
        if self.options.bands:
            stars.attrs["bands"] = {
                **stars.attrs.get("bands", {}),
                **self.options.bands,
            }
        return stars

    def learn(
        self,
        chunks: Callable[[], Iterable[pd.DataFrame]],
        checkpoint: Path | None = None,
    ) -> None:
        options = self.options
        if options.dust_map:
            stars = pd.concat(chunks(), ignore_index=True)
        elif self.stored:
            stars = next(iter(chunks()))
        else:
            sample = Subsample(MOST_TRAINING_STARS, options.seed)
            for chunk in chunks():
                sample.add(chunk)
            stars = sample.table()
        with self._naming():
            if stars.empty:
                raise InputError("has no rows")
            if self.stored:
                check_photometry(
                    stars,
                    self.stored,
                    dust_map=bool(options.dust_map),
                    vouched=options.same_bands,
                )
            settings = {} if self.stored else fit_settings(stars, options)
            if options.dust_map:
                self._iterate_dust(stars, settings, checkpoint)
            else:
                self.prior = self.stored or fit_prior(
                    stars, **settings, progress=options.progress
                )
            self.prior.features.check(stars)

    def with_dust(self, stars: pd.DataFrame, first_row: int) -> pd.DataFrame:
        """`stars`, with their reddening and dereddened photometry if there is any."""
        if self.dust is None:
            return stars
        part = self.dust.iloc[first_row : first_row + len(stars)]
        return _beside(stars, part.set_axis(stars.index))

    def corrected(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        first_row = 0
        for stars in chunks:
            yield dereddened(self.with_dust(stars, first_row))
            first_row += len(stars)

    def results(self, stars: pd.DataFrame) -> pd.DataFrame:
        options, clear = self.options, dereddened(stars)
        results = apply_prior(
            clear, self.prior, window=options.window, levels=options.levels
        )
        if size := options.samples:
            draws = sample_posterior(
                clear, self.prior, size, seed=self.generator, window=options.window
            )
            names = [f"parallax_sample_{number + 1}" for number in range(size)]
            results = _beside(results, pd.DataFrame(draws, stars.index, names))
        return flag_unmapped(results, stars)

    def _iterate_dust(
        self, stars: pd.DataFrame, settings: dict[str, Any], checkpoint: Path | None
    ) -> None:
        from firstrung.denoise.dust import iterate_dust

        assert self.options.dust_map
        solution = iterate_dust(
            stars,
            self.options.dust_map,
            rounds=self.options.dust_rounds,
            extinction=self.options.extinction,
            prior=self.stored,
            window=self.options.window,
            damped=not self.options.paper,
            checkpoint=checkpoint,
            progress=self.options.progress,
            **settings,
        )
        self.prior, self.dust = solution.prior, solution.stars.drop(columns=list(stars))

    @contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except (InputError, FitError) as error:
            raise type(error)(f"{self.name}: {error}") from None


def _is_path(value: Any) -> TypeGuard[PathLike]:
    return isinstance(value, str) or hasattr(value, "__fspath__")


def _beside(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Both tables' columns. One on the left whose name is taken gains `input_`."""
    taken = {name.lower() for name in (*left, *right)}
    renamed = {}
    for name in (n for n in left if n.lower() in {other.lower() for other in right}):
        renamed[name] = name
        while renamed[name].lower() in taken:
            renamed[name] = f"input_{renamed[name]}"
        taken.add(renamed[name].lower())
    table = pd.concat([left.rename(columns=renamed), right], axis=1)
    units = {renamed.get(n, n): unit for n, unit in left.attrs.get("units", {}).items()}
    table.attrs = {**left.attrs, "units": units | right.attrs.get("units", {})}
    if right.attrs.get("simulated"):
        table.attrs["simulated"] = True
    return table
