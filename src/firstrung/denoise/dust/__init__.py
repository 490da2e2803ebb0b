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
from firstrung.denoise.learning import fitted, rechecked, stored_prior
from firstrung.denoise.posterior.summaries import distance_quantile, window_of
from firstrung.denoise.prior.compatibility import check_photometry
from firstrung.denoise.prior.stored import AnyPrior, prior_to_document
from firstrung.denoise.reading import read_prepared
from firstrung.denoise.settings import COLOURS, Dust, Options
from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.sources import digest

_SETTLED = 0.003  # mag of E(B-V): far below the error of any map.

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class DustSolution:
    """`stars` has its reddening and dereddened photometry; `rounds` a row a round."""

    stars: pd.DataFrame
    prior: AnyPrior
    rounds: pd.DataFrame


def iterate_dust(
    stars: Any,
    dust_map: DustMap | PathLike,
    *,
    checkpoint: PathLike | None = None,
    **options: Any,
) -> DustSolution:
    """Find each star's reddening, and the prior of the dereddened stars.

    Args:
        stars: Any table of observed photometry, with ra and dec. Stars outside the map
            get no reddening.
        dust_map: A Bayestar 2015 file.
        checkpoint: A file that is written after each round. A call with the same
            stars, map, settings and code resumes from it. The caller deletes it.
        options: `rounds` and `quantile` of `Dust`, and those of `Options`. A `prior` of
            dereddened stars is held fixed, in place of the fits.
    """
    own = {name: options.pop(name) for name in Dust.model_fields if name in options}
    chosen = Options(**options, dust_map=dust_map)
    dust = Dust(rounds=chosen.dust_rounds).replace(**own)
    stored = stored_prior(chosen)
    observed = read_prepared(stars, chosen, stored)
    return solve_dust(observed, chosen, stored, dust, checkpoint)


def solve_dust(
    stars: pd.DataFrame,
    options: Options,
    prior: AnyPrior | None,
    dust: Dust,
    checkpoint: PathLike | None,
) -> DustSolution:
    """`iterate_dust` for stars from `reading.prepared`, and any stored `prior`."""
    if prior:
        check_photometry(stars, prior, dust_map=True, vouched=options.same_bands)
    dust_map, window = options.dust_map, window_of(options.paper)
    if not isinstance(dust_map, DustMap):
        dust_map = read_dust_map(dust_map)
    ratios = _ratios(stars, prior, dust_map, options.extinction)
    lines = SightLines.towards(*stars[["ra", "dec"]].to_numpy(float).T)

    def corrected(reddening: np.ndarray) -> pd.DataFrame:
        return dereddened(with_reddening(stars, reddening, ratios))

    def refit(reddening: np.ndarray, start: AnyPrior | None) -> AnyPrior:
        return prior or fitted(corrected(reddening), options, start)

    def first() -> DustState:
        none = 0 * dust_map.reddening(lines, np.ones(len(stars)))  # NaN outside it.
        if np.isnan(none).all():
            raise InputError(f"{dust_map.path}: none of the stars is within the map")
        return DustState(none, none, none + 1, refit(none, None), ())

    def advance(state: DustState) -> DustState:
        distance, within = np.full(len(stars), np.nan), np.isfinite(state.reddening)
        distance[within] = distance_quantile(
            corrected(state.reddening)[within],
            state.prior,
            dust.quantile,
            window=window,
        )
        # A star without a distance goes uncorrected; its flag will say what it lacks.
        mapped = dust_map.reddening(lines, np.nan_to_num(distance, nan=1e-9))
        pull = mapped - state.reddening
        trust = state.trust if options.paper else _damped(state, pull)
        reddening = state.reddening + trust * pull
        history = *state.history, _record(reddening, pull, np.isfinite(distance + pull))
        return DustState(reddening, pull, trust, refit(reddening, state.prior), history)

    state = None
    if checkpoint:
        acting = options.model_dump(exclude={"prior", "dust_map", "progress"})
        fixed, code = prior and prior_to_document(prior), digest(Path(__file__))
        key = fingerprint(stars, dust_map.path, dust, ratios, acting, fixed, code)
        state = read_checkpoint(checkpoint, key)
    state = state or first()
    remaining = range(len(state.history), dust.rounds)
    for _ in tqdm(remaining, "dust", disable=not options.progress):
        state = advance(state)
        logger.info("dust round %d: %s", len(state.history), state.history[-1])
        if checkpoint:
            write_checkpoint(checkpoint, key, state)

    result = with_reddening(stars, state.reddening, ratios)
    if dust_map.simulated:
        result.attrs["simulated"] = True
    if prior:
        final = rechecked(prior, dereddened(result), options)
    else:
        simulated = state.prior.simulated or dust_map.simulated
        final = replace(state.prior, simulated=simulated, dereddened=True)
    return DustSolution(result, final, _rounds(state, result))


def _rounds(state: DustState, stars: pd.DataFrame) -> pd.DataFrame:
    rounds = pd.DataFrame(state.history)
    rounds.insert(0, "round", rounds.index + 1)
    rounds.attrs["simulated"] = bool(stars.attrs.get("simulated"))
    return rounds


def _ratios(
    stars: pd.DataFrame,
    prior: AnyPrior | None,
    dust_map: DustMap,
    given: Mapping[str, float],
) -> dict[str, float]:
    columns = [name for name in ("mag", *COLOURS) if name in stars]
    if "mag" not in columns:
        raise InputError("a dust map needs a column for mag")
    bands = {**(prior.bands if prior else {}), **stars.attrs.get("bands", {})}
    if dust_map.unlike_2015 and not given.keys() >= set(columns):
        raise InputError(
            f"{dust_map.path}: is not Bayestar 2015, as {dust_map.unlike_2015}. Later "
            f"maps have other units; give the extinction of {' and '.join(columns)} "
            "for this map"
        )
    return extinction_ratios(columns, bands, given)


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
