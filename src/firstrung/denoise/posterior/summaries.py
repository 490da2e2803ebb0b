"""Parallax posteriors under a prior. Each row's result depends on that row alone.

Every function takes stars with the standard column names, and a `window` of allowed
parallaxes in mas.
"""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from firstrung.denoise.posterior.kernel import (
    LEAST_MASS,
    condition,
    densities,
    invert,
    summarise,
)
from firstrung.denoise.prior.features import Observations, observe, screen
from firstrung.denoise.prior.stored import Prior
from firstrung.errors import InputError
from firstrung.numerics.threads import thread_map
from firstrung.xd.gaussians import to_records
from firstrung.xd.mixture import Floats

Window = tuple[float, float]

POSITIVE: Window = (0.0, math.inf)
PAPER_WINDOW: Window = (0.01, 100.0)
LEVELS = (0.025, 0.16, 0.5, 0.84, 0.975)

OUTSIDE_PRIOR = "outside_prior"
OUTSIDE_WINDOW = "outside_window"
CUT_BY_WINDOW = "cut_by_window"

# Of a posterior, above the window. The lower edge only stands for ϖ > 0, which is true.
_MOST_CUT = 0.025
_STARS_A_TASK = 16384
_PAIRS_A_BATCH = 32768  # Of a star and a component: their mixtures stay in the cache.
_UNKNOWN = 1e24


def paper_grid() -> Floats:
    return np.geomspace(*PAPER_WINDOW, 1000)


def quantile_name(level: float) -> str:
    """The digits after the point: q025 for 0.025, q50 for 0.5."""
    return "q" + f"{level:.6f}"[2:].rstrip("0").ljust(2, "0")


def apply_prior(
    stars: pd.DataFrame,
    prior: Prior,
    *,
    window: Window = POSITIVE,
    levels: Sequence[float] = LEVELS,
) -> pd.DataFrame:
    """Each star's posterior, summarised, with the index of `stars`.

    Returns:
        `parallax_mean`, `parallax_std` and parallax quantiles in mas; the distance's
        in pc; `multimodal`; and `flag`. That is empty for a de-noised star. For
        `outside_prior` the numbers come from the measured parallax alone, and for
        `cut_by_window` they are too low. Any other flag says why they are NaN.
    """
    # A distance's quantile is one over the parallax's at the opposite level.
    opposite = [round(1 - level, 12) for level in levels]
    needed = sorted({*levels, *opposite})
    summary, flags = _summaries(stars, prior, window, needed, find_modes=True)
    quantiles = dict(zip(needed, summary.T[5:], strict=True))
    columns = {"parallax_mean": summary[:, 1], "parallax_std": summary[:, 2]}
    for level in levels:
        columns[f"parallax_{quantile_name(level)}"] = quantiles[level]
    for level, other in zip(levels, opposite, strict=True):
        columns[f"distance_{quantile_name(level)}"] = 1000 / quantiles[other]
    result = pd.DataFrame(columns, index=stars.index)
    result.attrs["units"] = {n: "pc" if "distance" in n else "mas" for n in columns}
    if prior.simulated:
        result.attrs["simulated"] = True
    return result.assign(multimodal=summary[:, 3] == 1, flag=pd.array(flags, "str"))


def distance_quantile(
    stars: pd.DataFrame, prior: Prior, level: float = 0.05, *, window: Window = POSITIVE
) -> Floats:
    """One quantile of each star's distance, in pc, (N,); NaN without a result."""
    return 1000 / _summaries(stars, prior, window, [1 - level])[0][:, 5]


def posterior_pdf(
    stars: pd.DataFrame, prior: Prior, grid: ArrayLike, *, window: Window = POSITIVE
) -> Floats:
    """The density per mas at the ascending parallaxes `grid`, (N, G)."""
    return _pdf(stars, prior, grid, window, measured=True)


def prior_pdf(
    stars: pd.DataFrame, prior: Prior, grid: ArrayLike, *, window: Window = POSITIVE
) -> Floats:
    """`posterior_pdf` from all that is known of each star but its parallax."""
    return _pdf(stars, prior, grid, window, measured=False)


def sample_posterior(
    stars: pd.DataFrame,
    prior: Prior,
    size: int,
    *,
    seed: int | np.random.Generator = 0,
    window: Window = POSITIVE,
) -> Floats:
    """Independent draws of each star's parallax, in mas, (N, size)."""
    low, high = _checked(window)
    # Each row's uniform numbers are replaced by its quantiles at them.
    out = np.random.default_rng(seed).uniform(1e-9, 1 - 1e-9, (len(stars), size))

    def draw(mixtures: Floats, part: Floats) -> None:
        invert(mixtures, low, high, part)

    _each_batch(stars, prior, draw, out)
    return out


def _summaries(
    stars: pd.DataFrame,
    prior: Prior,
    window: Window,
    levels: Sequence[float],
    find_modes: bool = False,
) -> tuple[Floats, NDArray[np.object_]]:
    """The output of `summarise`, and the flags."""
    low, high = _checked(window)
    if not all(1e-6 <= level <= 1 - 1e-6 for level in levels):
        raise InputError(f"quantile levels must lie between 0 and 1, not {levels}")
    shares = np.array(levels, float)
    deviates = np.array([NormalDist().inv_cdf(level) for level in levels], float)

    def run(mixtures: Floats, part: Floats) -> None:
        summarise(mixtures, low, high, shares, deviates, find_modes, part)

    out = np.empty((len(stars), 5 + len(levels)))
    flags = _each_batch(stars, prior, run, out)
    flags[out[:, 4] > _MOST_CUT * (out[:, 0] + out[:, 4])] = CUT_BY_WINDOW
    flags[out[:, 0] < LEAST_MASS] = OUTSIDE_WINDOW
    return out, flags


def _pdf(
    stars: pd.DataFrame,
    prior: Prior,
    grid: ArrayLike,
    window: Window,
    *,
    measured: bool,
) -> Floats:
    low, high = _checked(window, least=-1e6)
    places = np.array(grid, float)
    if places.ndim != 1 or not (np.diff(places) > 0).all():
        raise InputError("the grid must be a list of ascending parallaxes")

    def run(mixtures: Floats, part: Floats) -> None:
        densities(mixtures, low, high, places, part)

    out = np.empty((len(stars), len(places)))
    _each_batch(stars, prior, run, out, measured=measured)
    return out


def _checked(window: Window, least: float = 0) -> Window:
    """Only a PDF, which gives no distance, may reach below zero."""
    if not least <= window[0] < window[1]:
        raise InputError(f"the window must have {least:g} ≤ low < high, not {window}")
    return float(window[0]), float(window[1])


def _each_batch(
    stars: pd.DataFrame,
    prior: Prior,
    fill: Callable[[Floats, Floats], None],
    out: Floats,
    *,
    measured: bool = True,
) -> NDArray[np.object_]:
    """Let `fill(mixtures, rows of out)` do the usable stars. Returns the flags."""
    mixture, features = prior.mixture, prior.features
    features.check(stars)
    wanted = [*features.required, *features.optional, "flag"]
    stars = stars[[name for name in wanted if name in stars]]
    components = to_records(
        mixture.weights, mixture.means, mixture.covariances
    ).T.copy()
    zeros = (0.0,) * len(components)
    populated = np.ones(len(mixture))
    if prior.support:
        members = mixture.weights * prior.support.stars * prior.fits
        populated *= members >= prior.support.least_members
    size = max(1, _PAIRS_A_BATCH // len(mixture))
    flags = np.empty(len(stars), object)

    def run(first: int) -> None:
        rows = slice(first, first + _STARS_A_TASK)
        table = stars.iloc[rows]
        flags[rows] = screen(table, features)
        usable = first + np.flatnonzero(flags[rows] == "")
        if len(usable) < len(table):
            table = table.iloc[usable - first]
        seen = observe(table, features, prior.errors)
        if not measured:
            seen.measured[:, 1] = math.sqrt(_UNKNOWN)
        points, results = _records(seen), out[usable]
        unseen = _beyond_magnitudes(table, prior) & measured
        for start in range(0, len(usable), size):
            batch = slice(start, start + size)
            mixtures = np.empty((3, len(points[batch]), len(mixture)))
            outside = unseen[batch]
            arguments = (points[batch], seen.measured[batch], components, zeros)
            condition(*arguments, populated, limits, mixtures, outside)
            flags[usable[batch][outside]] = OUTSIDE_PRIOR
            fill(mixtures, results[batch])
        out[rows] = np.nan
        out[usable] = results

    limits = _limits(prior) if measured else _limits(None)
    thread_map(run, range(0, len(stars), _STARS_A_TASK))
    return flags


def _beyond_magnitudes(stars: pd.DataFrame, prior: Prior) -> NDArray[np.bool_]:
    if not (prior.support and prior.support.magnitudes):
        return np.zeros(len(stars), bool)
    return ~stars["mag"].between(*prior.support.magnitudes).to_numpy(bool)


def _records(seen: Observations) -> Floats:
    missing = np.isnan(seen.values)
    noise = seen.noise
    if missing.any():
        noise = noise + _UNKNOWN * missing[:, :, None] * np.eye(missing.shape[1])
    return to_records(np.ones(len(noise)), np.where(missing, 0, seen.values), noise)


def _limits(prior: Prior | None) -> tuple[float, float, float]:
    """The support as `condition` takes it."""
    if prior is None or prior.support is None:
        return math.inf, math.inf, math.inf
    # Wilson and Hilferty's quantile of χ².
    spread = 2 / (9 * prior.mixture.dimension)
    root = 1 - spread - NormalDist().inv_cdf(prior.support.tail) * math.sqrt(spread)
    shift, leap = prior.support.greatest_shift, prior.support.greatest_leap
    return prior.mixture.dimension * root**3, float(shift), float(leap)
