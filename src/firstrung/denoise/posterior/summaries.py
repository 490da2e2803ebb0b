"""Parallax posteriors under a prior. Each row's result depends on that row alone.

Every function takes stars from `reading.prepared`. A `window` of parallaxes, in mas,
cuts the posteriors under a prior of the paper's kind.
"""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from firstrung.denoise.posterior import conditional, diagram
from firstrung.denoise.posterior.batch import Batch
from firstrung.denoise.posterior.kernel import (
    ABOVE,
    LEAST_MASS,
    MASS,
    MEAN,
    QUANTILES,
    STD,
    TWO_MODES,
    densities,
    invert,
    summarise,
)
from firstrung.denoise.prior.conditional.model import ConditionalPrior
from firstrung.denoise.prior.stored import AnyPrior
from firstrung.denoise.screening import CUT_BY_WINDOW, OUTSIDE_WINDOW, Flags
from firstrung.denoise.settings import LEVELS
from firstrung.errors import InputError
from firstrung.numerics.arrays import numbers_in
from firstrung.numerics.blas import plain_blas
from firstrung.numerics.threads import thread_map
from firstrung.xd.mixture import Floats

Window = tuple[float, float]  # mas
POSITIVE: Window = (0.0, math.inf)
PAPER_WINDOW: Window = (0.01, 100.0)

# Of a posterior, above the window. The lower edge only stands for ϖ > 0, which is true.
_MOST_CUT = 0.025
_STARS_A_TASK = 8192
_LEAST_PARALLAX = 1e-12


def window_of(paper: bool) -> Window:
    return PAPER_WINDOW if paper else POSITIVE


def paper_grid() -> Floats:
    return np.geomspace(*PAPER_WINDOW, 1000)


def quantile_name(level: float) -> str:
    """The digits after the point: q025 for 0.025, q50 for 0.5."""
    return "q" + f"{level:.6f}"[2:].rstrip("0").ljust(2, "0")


def summarise_posteriors(
    stars: pd.DataFrame,
    prior: AnyPrior,
    *,
    window: Window = POSITIVE,
    levels: Sequence[float] = LEVELS,
) -> pd.DataFrame:
    """The columns that docs/denoising.md lists, with the index of `stars`."""
    # A distance's quantile is one over the parallax's at the opposite level.
    opposite = [round(1 - level, 12) for level in levels]
    needed = sorted({*levels, *opposite})
    summary, flags = _summaries(stars, prior, window, needed, find_modes=True)
    quantiles = dict(zip(needed, summary.T[QUANTILES:], strict=True))
    columns = {"parallax_mean": summary[:, MEAN], "parallax_std": summary[:, STD]}
    for level in levels:
        columns[f"parallax_{quantile_name(level)}"] = quantiles[level]
    for level, other in zip(levels, opposite, strict=True):
        columns[f"distance_{quantile_name(level)}"] = 1000 / quantiles[other]
    result = pd.DataFrame(columns, index=stars.index)
    result.attrs["units"] = {n: "pc" if "distance" in n else "mas" for n in columns}
    if prior.simulated:
        result.attrs["simulated"] = True
    multimodal = summary[:, TWO_MODES] == 1
    return result.assign(multimodal=multimodal, flag=pd.array(flags, "str"))


def distance_quantile(
    stars: pd.DataFrame, prior: AnyPrior, level: float, *, window: Window = POSITIVE
) -> Floats:
    """One quantile of each star's distance, in pc, (N,); NaN without a result."""
    summary, _ = _summaries(stars, prior, window, [1 - level])
    return 1000 / summary[:, QUANTILES]


def parallax_densities(
    stars: pd.DataFrame,
    prior: AnyPrior,
    grid: ArrayLike,
    *,
    window: Window = POSITIVE,
    measured: bool = True,
) -> Floats:
    """The density per mas at the ascending parallaxes `grid`, (N, G).

    Unless `measured`, it is that from all that is known of a star but its parallax.
    """
    low, high = _limits(prior, window, least=-1e6)
    places = stretch = numbers_in("mas", grid)
    if places.ndim != 1 or not (np.diff(places) > 0).all():
        raise InputError("the grid must be a list of ascending parallaxes")
    if logarithmic := isinstance(prior, ConditionalPrior):
        stretch = np.maximum(places, _LEAST_PARALLAX / 2)
    places = np.log(stretch) if logarithmic else np.ascontiguousarray(places)

    def fill(batch: Batch, part: Floats) -> None:
        densities(batch.mixtures, low, high, places, part)

    out = np.empty((len(stars), len(places)))
    _each_batch(stars, prior, fill, out, measured=measured)
    return np.divide(out, stretch, out=out) if logarithmic else out


def sample_posterior(
    stars: pd.DataFrame,
    prior: AnyPrior,
    size: int,
    *,
    seed: int | np.random.Generator = 0,
    window: Window = POSITIVE,
) -> Floats:
    """Independent draws of each star's parallax, in mas, (N, size)."""
    low, high = _limits(prior, window)
    # Each row's uniform numbers are replaced by its quantiles at them.
    out = np.random.default_rng(seed).uniform(1e-9, 1 - 1e-9, (len(stars), size))

    def fill(batch: Batch, part: Floats) -> None:
        invert(batch.mixtures, low, high, part)

    _each_batch(stars, prior, fill, out)
    return np.exp(out) if isinstance(prior, ConditionalPrior) else out


def _summaries(
    stars: pd.DataFrame,
    prior: AnyPrior,
    window: Window,
    levels: Sequence[float],
    find_modes: bool = False,
) -> tuple[Floats, Flags]:
    """The output of `summarise`, and the flags."""
    low, high = _limits(prior, window)
    shares = np.array(levels, float)
    deviates = np.array([NormalDist().inv_cdf(level) for level in levels], float)

    def fill(batch: Batch, part: Floats) -> None:
        summarise(batch.mixtures, low, high, shares, deviates, find_modes, part)
        if batch.moments is not None:  # The mixtures are in ln parallax.
            part[:, MEAN], part[:, STD] = batch.moments.T
            part[:, QUANTILES:] = np.exp(part[:, QUANTILES:])

    out = np.empty((len(stars), QUANTILES + len(levels)))
    flags = _each_batch(stars, prior, fill, out)
    flags[out[:, ABOVE] > _MOST_CUT * (out[:, MASS] + out[:, ABOVE])] = CUT_BY_WINDOW
    flags[out[:, MASS] < LEAST_MASS] = OUTSIDE_WINDOW
    return out, flags


def _limits(prior: AnyPrior, window: Window, least: float = 0) -> Window:
    """The window on the mixtures' axis. Only a PDF may reach below zero."""
    if isinstance(prior, ConditionalPrior):
        if tuple(window) != POSITIVE:
            raise InputError("the paper's window needs a prior fitted by its method")
        return math.log(_LEAST_PARALLAX), math.inf
    if not least <= window[0] < window[1]:
        raise InputError(f"the window must have {least:g} ≤ low < high, not {window}")
    return float(window[0]), float(window[1])


def _each_batch(
    stars: pd.DataFrame,
    prior: AnyPrior,
    fill: Callable[[Batch, Floats], None],
    out: Floats,
    *,
    measured: bool = True,
) -> Flags:
    """Let `fill(batch, its rows of out)` do the usable stars; the others get NaN."""
    flags = np.empty(len(stars), object)

    def run(first: int) -> None:
        task = slice(first, first + _STARS_A_TASK)
        table, given = stars.iloc[task], out[task].copy()
        out[task] = np.nan
        if isinstance(prior, ConditionalPrior):
            batches = conditional.batches(table, prior, flags[task], measured=measured)
        else:
            batches = diagram.batches(table, prior, flags[task], measured=measured)
        for batch in batches:
            fill(batch, part := given[batch.rows])
            out[first + batch.rows] = part

    with plain_blas():
        thread_map(run, range(0, len(stars), _STARS_A_TASK))
    return flags
