"""Every star's posterior on a common grid, streamed to a chunked HDF5 file."""

import io
from collections.abc import Iterable
from typing import Any

import h5py
import numpy as np
import pandas as pd

from firstrung.denoise.posterior.summaries import (
    POSITIVE,
    Window,
    paper_grid,
    parallax_densities,
)
from firstrung.denoise.prior.stored import AnyPrior
from firstrung.files import PathLike, replacing

FORMAT = "firstrung parallax pdfs"
FORMAT_VERSION = 1

_ROWS = 2**15
_ROWS_A_CHUNK = 64


class _Stream(io.FileIO):
    """HDF5 crashes if a write fails, as on a full disk. It is told that all is well,
    and the error is raised once it has let go of the file."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        left = memoryview(data)
        try:
            while left and not self.failure:
                left = left[super().write(left) :]
        except OSError as error:
            self.failure = error.with_traceback(None)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        return 0 if self.failure else super().truncate(size)

    def __exit__(self, *_: object) -> None:
        self.close()
        if self.failure:
            raise self.failure


def write_pdfs(
    chunks: Iterable[pd.DataFrame],
    prior: AnyPrior,
    path: PathLike,
    *,
    window: Window = POSITIVE,
) -> None:
    """Write `/grid` (G,) in mas, `/pdf` (N, G) per mas, and any `/source_id` (N,).

    The grid is the paper's. Row n belongs to the n-th star of `chunks`, and is NaN if
    that has no result. `/integral` (N,) is each row's over the grid: not 1 where the
    posterior lies off the grid, or falls between its points.
    """
    places = paper_grid()
    weights = np.convolve(np.diff(places), [0.5, 0.5])  # The trapezoid rule's.
    with (
        replacing(path) as scratch,
        _Stream(scratch, "w+") as stream,
        h5py.File(stream, "w") as file,
    ):
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, window=window)
        file["grid"] = places
        for chunk in chunks:
            simulated = prior.simulated or bool(chunk.attrs.get("simulated"))
            file.attrs["simulated"] = simulated
            for start in range(0, max(len(chunk), 1), _ROWS):
                stars = chunk.iloc[start : start + _ROWS]
                pdf = parallax_densities(stars, prior, places, window=window)
                _append(file, "pdf", pdf.astype(np.float32))
                _append(file, "integral", (pdf @ weights).astype(np.float32))
                if "source_id" in stars:
                    _append(file, "source_id", _identifiers(stars["source_id"]))
                if stream.failure:
                    return


def _identifiers(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_integer_dtype(column):
        return column.to_numpy(np.int64, na_value=-1)
    return column.astype("str").fillna("").to_numpy(object).astype(h5py.string_dtype())


def _append(file: h5py.File, name: str, rows: np.ndarray) -> None:
    if name not in file:
        row = rows.shape[1:]
        file.create_dataset(
            name,
            (0, *row),
            rows.dtype,
            maxshape=(None, *row),
            chunks=(_ROWS_A_CHUNK if row else _ROWS, *row),
            compression="lzf",
        )
    file[name].resize(len(file[name]) + len(rows), axis=0)
    file[name][len(file[name]) - len(rows) :] = rows
