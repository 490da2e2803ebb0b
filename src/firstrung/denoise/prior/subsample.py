"""A random sample of bounded size from a stream of tables."""

import numpy as np
import pandas as pd


class Subsample:
    """Keeps at most `size` rows, in order. How the stream is cut does not matter."""

    def __init__(self, size: int, seed: int) -> None:
        self._size = size
        self._generator = np.random.default_rng(seed)
        self._chunks: list[pd.DataFrame] = []
        self._keys: list[np.ndarray] = []
        self._limit = 1.0

    def add(self, chunk: pd.DataFrame) -> None:
        """Each row draws a key, and those with the lowest keys are kept."""
        keys = self._generator.random(len(chunk))
        kept = keys < self._limit
        self._chunks.append(chunk if kept.all() else chunk[kept])
        self._keys.append(keys[kept])
        if sum(map(len, self._keys)) > 1.5 * self._size:
            self.table()

    def table(self) -> pd.DataFrame:
        table = pd.concat(self._chunks, ignore_index=True)
        keys = np.concatenate(self._keys)
        if len(keys) > self._size:
            self._limit = np.partition(keys, self._size)[self._size]
            table, keys = table[keys < self._limit], keys[keys < self._limit]
        self._chunks, self._keys = [table], [keys]
        return table
