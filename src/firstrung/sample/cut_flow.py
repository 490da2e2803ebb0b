"""Cuts made in turn, and the count that each leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from firstrung.errors import InputError

# The first cuts on raw giants, as the figures and the comparison know them.
QUERIED = "G, BP-RP and latitude"
MATCHED = "Counterpart in the photometry"
MEASURED = "Photometry with positive errors"
CORRECTED = "Parallax zero point known"


@dataclass(frozen=True)
class CutFlow:
    """`passed` says for each of the `stars` how many `cuts` it passed in a row."""

    stars: pd.DataFrame = field(repr=False)
    cuts: tuple[str, ...]
    passed: NDArray[np.int8]

    @classmethod
    def of(cls, stars: pd.DataFrame) -> "CutFlow":
        return cls(stars, (), np.zeros(len(stars), dtype=np.int8))

    def then(self, cuts: Mapping[str, ArrayLike]) -> "CutFlow":
        """Apply masks of the stars to keep, in order. An empty result is an error."""
        alive, passed = self.survivors(), self.passed.copy()
        for name, mask in cuts.items():
            before = alive.sum()
            alive &= np.asarray(mask, dtype=bool)
            passed += alive
            if not alive.any():
                raise InputError(f'none of {before:,} stars passes the cut "{name}"')
        return CutFlow(self.stars, (*self.cuts, *cuts), passed)

    def survivors(self, cut: str | None = None) -> NDArray[np.bool_]:
        """Which stars are left after the cut of that name, or after all."""
        return self.passed >= (self.cuts.index(cut) + 1 if cut else len(self.cuts))

    def table(self) -> pd.DataFrame:
        """One row a cut, after one for the input: `cut`, `removed` and `left`."""
        stopped = np.bincount(self.passed, minlength=len(self.cuts) + 1)
        removed = np.append(0, stopped[:-1])
        left = len(self.stars) - removed.cumsum()
        names = ["Input", *self.cuts]
        return pd.DataFrame({"cut": names, "removed": removed, "left": left})

    def stages(self) -> pd.DataFrame:
        """Every star, and the cut that it was `removed_by`; none if it was kept."""
        shown = self.stars.columns.intersection(
            ["source_id", "g_mag", "mag", "parallax"]
        )
        names = pd.Series([*self.cuts, None], dtype="category").array
        return self.stars[shown].assign(removed_by=names[self.passed])


class Sample(NamedTuple):
    """The stars that passed, and the cuts that left them."""

    stars: pd.DataFrame
    flow: CutFlow
