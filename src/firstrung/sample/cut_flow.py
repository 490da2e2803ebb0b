"""Cuts made in turn, and the count that each leaves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from firstrung.errors import InputError


@dataclass(frozen=True)
class CutFlow:
    """`passed` says for each star how many of the `cuts` it passed in a row."""

    cuts: tuple[str, ...]
    passed: NDArray[np.int8]

    @classmethod
    def of(cls, cuts: Mapping[str, ArrayLike]) -> "CutFlow":
        """Apply masks of the stars to keep, in order. An empty result is an error."""
        masks = [np.asarray(mask, dtype=bool) for mask in cuts.values()]
        alive = np.ones(len(masks[0]), dtype=bool)
        passed = np.zeros(len(alive), dtype=np.int8)
        for name, mask in zip(cuts, masks, strict=True):
            before = alive.sum()
            alive &= mask
            passed += alive
            if not alive.any():
                raise InputError(f'none of {before:,} stars passes the cut "{name}"')
        return cls(tuple(cuts), passed)

    def survivors(self, cut: str | None = None) -> NDArray[np.bool_]:
        """Which stars are left after the cut of that name, or after all."""
        return self.passed > self.cuts.index(cut or self.cuts[-1])

    def table(self) -> pd.DataFrame:
        """One row a cut, after one for the input: `cut`, `removed` and `left`."""
        stopped = np.bincount(self.passed, minlength=len(self.cuts) + 1)
        removed = np.append(0, stopped[:-1])
        return pd.DataFrame(
            {
                "cut": ["Input", *self.cuts],
                "removed": removed,
                "left": len(self.passed) - removed.cumsum(),
            }
        )
