"""Rows that repeat an earlier star, in a table with no identifiers."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.errors import InputError

REPEATED = "it repeats an earlier star"
# With fewer distinct rows, all may occur twice by chance.
_LEAST_DISTINCT = 30
# The share of the stars that may be lost with the repeats, for being alike by chance.
_MOST_LOST = 0.02


def repeated_rows(stars: pd.DataFrame, source: str) -> NDArray[np.bool_]:
    """The rows to leave out, so that each star counts once.

    Rounding makes different stars alike, and to drop those would thin the counts where
    they are highest. So rows are repeats only if the whole table is there several
    times, or if more rows are alike than chance allows. `stars` are measured values,
    with `mag` among them.

    A partial overlap goes unnoticed in a large table of rounded magnitudes that has
    neither colours nor identifiers.
    """
    if len(np.unique(stars["mag"])) == len(stars):
        return np.zeros(len(stars), bool)
    alike = stars.groupby(list(stars), dropna=False, sort=False)
    earlier, sizes = alike.cumcount().to_numpy(), alike.size().to_numpy()
    if not earlier.any() or len(sizes) < _LEAST_DISTINCT:
        return np.zeros(len(stars), bool)
    copies = earlier % np.gcd.reduce(sizes) > 0
    pairs, by_chance = _pairs_alike(stars[~copies])
    if pairs <= 1.2 * by_chance + 5 * np.sqrt(by_chance):
        return copies
    if by_chance > _MOST_LOST * len(sizes):
        raise InputError(
            f"{source}: about {pairs - by_chance:,.0f} rows repeat a star, and the "
            "values have too few digits to tell which; remove the repeats"
        )
    return earlier > 0


def _pairs_alike(stars: pd.DataFrame) -> tuple[float, float]:
    """The pairs of rows that are alike, and how many chance would give.

    That is as many as differ by one in the last digit of `mag`; or by ten, should the
    other band have a digit less. Errors are left aside, for they may follow from `mag`.
    """
    values = stars.drop(columns=stars.filter(like="_error").columns).round(5)
    step = np.diff(np.unique(values["mag"])).min(initial=0.01)
    digits = np.rint((values["mag"] - values["mag"].min()) / step).to_numpy(np.int64)
    others = values.assign(mag=0).groupby(list(values), dropna=False).ngroup()
    cell, count = np.unique(
        others.to_numpy() * (digits.max() + 11) + digits, return_counts=True
    )
    counts = pd.Series(count, cell)
    near = (count @ counts.reindex(cell + by, fill_value=0) for by in (1, 10))
    return float(count @ (count - 1)) / 2, max(near) / 2
