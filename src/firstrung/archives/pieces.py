"""Checked parts of a download, kept so that a rerun fetches only what is missing."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from firstrung.archives.downloads import data_folder
from firstrung.archives.provenance import date_written
from firstrung.files import replacing


def cache_folder() -> Path:
    """`queries` in the data folder; under `resources` if that is read-only."""
    data = data_folder()
    writable = not data.exists() or os.access(data, os.W_OK)
    return (data if writable else Path("resources")) / "queries"


@dataclass
class Pieces:
    """Tables by the request that gave them. `dates` has the date of each one used."""

    folder: Path = field(default_factory=cache_folder)
    dates: list[str] = field(default_factory=list)

    def get(self, request: object, fetch: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """The stored answer, or else that of `fetch`, which must raise if it is bad."""
        if (table := self.find(request)) is None:
            self.keep(request, table := fetch())
        self.dates.append(date_written(self._path(request)))
        return table

    def has(self, request: object) -> bool:
        return self._path(request).exists()

    def find(self, request: object) -> pd.DataFrame | None:
        """None if nothing is stored, or the file is damaged."""
        try:
            return pd.read_parquet(self._path(request))
        except (FileNotFoundError, pa.ArrowException):
            return None

    def keep(self, request: object, table: pd.DataFrame) -> None:
        with replacing(self._path(request)) as scratch:
            table.to_parquet(scratch, index=False)

    def forget(self, request: object) -> None:
        self._path(request).unlink(missing_ok=True)

    def _path(self, request: object) -> Path:
        digest = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        return self.folder / f"{digest[:32]}.parquet"
