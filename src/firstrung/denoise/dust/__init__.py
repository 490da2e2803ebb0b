"""Solving for dust and the prior together (Anderson et al. 2018, section 4.1).

Distances need dereddened photometry, and reddening needs distances. So each round
reads the map at the near side of every star's posterior, then fits the prior again.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from firstrung.denoise.dereddening import (
    dereddened,
    extinction_ratios,
    with_reddening,
)
from firstrung.denoise.dust.bayestar import DustMap, SightLines, read_dust_map
from firstrung.denoise.dust.checkpoint import (
    DustState,
    fingerprint,
    read_checkpoint,
    write_checkpoint,
)
from firstrung.denoise.posterior.summaries import POSITIVE, Window, distance_quantile
from firstrung.denoise.prior.features import Features
from firstrung.denoise.prior.stored import Prior, prior_to_document
from firstrung.denoise.prior.training import fit_prior
from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.sources import digest

_SETTLED = 0.003  # mag of E(B-V): far below the error of any map.

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class DustSolution:
    """`stars` has its reddening and dereddened photometry; `rounds` a row a round."""

    stars: pd.DataFrame
    prior: Prior
    rounds: pd.DataFrame


def iterate_dust(
    stars: pd.DataFrame,
    dust_map: DustMap | PathLike,
    *,
    rounds: int = 10,
    quantile: float = 0.05,
    damped: bool = True,
    extinction: Mapping[str, float] | None = None,
    prior: Prior | None = None,
    window: Window = POSITIVE,
    checkpoint: PathLike | None = None,
    progress: bool = False,
    **fit_options: Any,
) -> DustSolution:
    """Find each star's reddening, and the prior of the dereddened stars.

    Args:
        stars: Observed photometry, with ra and dec. Stars outside the map get NaN.
        dust_map: A Bayestar 2015 file.
        quantile: Of each distance posterior, at which the map is read. It is low
            because too much correction does more harm than too little.
        damped: Shorten the steps of a star whose reddening swings to and fro. The
            paper does not.
        extinction: Per unit of reddening, by column. It is known for J and J-Ks.
        prior: A prior of dereddened stars, to hold fixed in place of the fits.
        window: The range of true parallaxes, in mas.
        checkpoint: A file that is written after each round. A call with the same
            stars, map, settings and code resumes from it. The caller deletes it.
        fit_options: Passed to `training.fit_prior`.
    """
    if rounds < 1 or not 0 < quantile < 1:
        raise InputError("dust: needs at least one round, and a quantile within (0, 1)")
    if not {"ra", "dec"} <= set(stars):
        raise InputError("a dust map needs the columns ra and dec")
    features = prior.features if prior else fit_options.get("features")
    features = features or Features.of(stars)
    features.check(stars)
    if not isinstance(dust_map, DustMap):
        dust_map = read_dust_map(dust_map)
    ratios = _ratios(features, dust_map, extinction or {})
    lines = SightLines.towards(*stars[["ra", "dec"]].to_numpy(float).T)

    def corrected(reddening: np.ndarray) -> pd.DataFrame:
        return dereddened(with_reddening(stars, reddening, ratios))

    def refit(reddening: np.ndarray, start: Prior | None) -> Prior:
        return prior or fit_prior(corrected(reddening), start=start, **fit_options)

    def first() -> DustState:
        none = 0 * dust_map.reddening(lines, np.ones(len(stars)))
        if np.isnan(none).all():
            raise InputError(f"{dust_map.path}: none of the stars is within the map")
        return DustState(none, none, none + 1, refit(none, None), ())

    def advance(state: DustState) -> DustState:
        distance = distance_quantile(
            corrected(state.reddening), state.prior, quantile, window=window
        )
        # A star without a distance goes uncorrected; its flag will say what it lacks.
        mapped = dust_map.reddening(lines, np.nan_to_num(distance, nan=1e-9))
        pull = mapped - state.reddening
        trust = _damped(state, pull) if damped else state.trust
        reddening = state.reddening + trust * pull
        history = *state.history, _record(reddening, pull, np.isfinite(distance))
        return DustState(reddening, pull, trust, refit(reddening, state.prior), history)

    state = None
    if checkpoint:
        settings = rounds, quantile, damped, ratios, window, sorted(fit_options.items())
        fixed, code = prior and prior_to_document(prior), digest(Path(__file__))
        key = fingerprint(stars, dust_map.path, settings, fixed, code)
        state = read_checkpoint(checkpoint, key)
    state = state or first()
    for _ in tqdm(range(len(state.history), rounds), "dust", disable=not progress):
        state = advance(state)
        logger.info("dust round %d: %s", len(state.history), state.history[-1])
        if checkpoint:
            write_checkpoint(checkpoint, key, state)

    result = with_reddening(stars, state.reddening, ratios)
    if dust_map.simulated:
        result.attrs["simulated"] = True
    history = pd.DataFrame(state.history)
    history.insert(0, "round", history.index + 1)
    history.attrs["simulated"] = bool(result.attrs.get("simulated"))
    simulated = state.prior.simulated or dust_map.simulated
    fitted = replace(state.prior, simulated=simulated, dereddened=True)
    return DustSolution(result, prior or fitted, history)


def _ratios(
    features: Features, dust_map: DustMap, given: Mapping[str, float]
) -> dict[str, float]:
    columns = ["mag", *features.colours]
    if not dust_map.has_2015_layout and not given.keys() >= set(columns):
        raise InputError(
            f"{dust_map.path}: is not Bayestar 2015, and later maps have other units; "
            f"give the extinction of {' and '.join(columns)} for this map"
        )
    return extinction_ratios(columns, features.bands, given)


def _damped(state: DustState, pull: np.ndarray) -> np.ndarray:
    """Each star's trust, lowered by the secant rule where its last step overshot.

    A dusty giant, once dereddened, can look like a nearer star with little dust. Left
    alone it would alternate for ever, and end on whichever side the last round fell.
    """
    overshot = (pull * state.pull < 0) & (np.abs(pull) > _SETTLED)
    trust = state.trust.copy()
    trust[overshot] *= state.pull[overshot] / (state.pull - pull)[overshot]
    return np.maximum(trust, state.trust / 4)


def _record(
    reddening: np.ndarray, pull: np.ndarray, used: np.ndarray
) -> dict[str, float]:
    """A star's mismatch is between the map at its distance and its reddening so far."""
    if not used.any():
        raise InputError("none of the stars within the dust map can be used")
    mismatch = np.abs(pull[used])
    return {
        "mean_reddening": float(reddening[used].mean()),
        "median_mismatch": float(np.median(mismatch)),
        "rms_mismatch": float(np.sqrt(np.mean(mismatch**2))),
        "largest_mismatch": float(mismatch.max()),
    }
