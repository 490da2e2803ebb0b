"""The posterior of the field giants' model, sampled with emcee."""

from dataclasses import dataclass
from typing import Any

import emcee
import numpy as np
import pandas as pd
from emcee.moves import DEMove, MHMove
from numpy.typing import NDArray
from scipy.stats import gaussian_kde

from firstrung.fitting.surface import Surface
from firstrung.numerics.threads import thread_map
from firstrung.tip.field.fit import surface_of
from firstrung.tip.field.giants import as_giants
from firstrung.tip.field.search import middle_of
from firstrung.tip.result import FieldFit

# emcee's rule for a trustworthy autocorrelation time, and the usual one for R-hat.
MIN_CORRELATION_TIMES = 50
MAX_R_HAT = 1.05
_LONGEST_STAGE = 300


@dataclass(frozen=True)
class Posterior:
    """Thinned samples after burn-in, and the checks of their convergence."""

    samples: pd.DataFrame
    steps: int
    correlation_time: float
    r_hat: float
    acceptance: float

    @property
    def converged(self) -> bool:
        long_enough = self.steps >= MIN_CORRELATION_TIMES * self.correlation_time
        return long_enough and self.r_hat < MAX_R_HAT


def sample_posterior(
    giants: Any,
    fit: FieldFit,
    *,
    walkers: int = 24,
    max_steps: int = 5000,
    seed: int = 0,
) -> Posterior:
    """Sample the model of `fit`, until the chain converges or reaches `max_steps`.

    Apart from the fit's own prior, priors are flat within the bounds: for density
    ratios in the logarithm, and for heights in the reciprocal, which is what the stars
    measure. The tip keeps to the middle of its window if the fit did.
    """
    giants = as_giants(giants, fit)
    surface = surface_of(giants, fit)
    middle = middle_of(surface.parameters["tip"])
    if middle.low < fit["tip"].value < middle.high:
        surface = surface.with_parameters({"tip": middle})

    def height(walker: NDArray) -> float:
        position = _position(surface, walker)
        inside = (surface.low <= position).all() and (position <= surface.high).all()
        return surface.at(position).height if inside else -np.inf

    def sampler_with(moves: list[Any], temperature: float = 1) -> emcee.EnsembleSampler:
        def heights(walkers: NDArray) -> NDArray:
            return np.array(thread_map(height, walkers)) / temperature

        state.log_prob = None
        return emcee.EnsembleSampler(*start.shape, heights, moves=moves, vectorize=True)

    walkers = max(walkers, 2 * len(surface.names) + 2)
    start = _scatter(surface, walkers, np.random.default_rng(seed))
    start = np.where(_heights(surface), np.exp(-start * surface.scales), start)
    random = np.random.RandomState(np.random.MT19937(seed)).get_state()
    state = emcee.State(start, random_state=random)

    # The posterior may be a curved ridge, along which steps between walkers are slow.
    # So burn-in also maps it, and later steps can jump to anywhere on that map. It is
    # mapped hot at first, for a walker would stick in any tail that the map lacks.
    step = DEMove(gamma0=len(surface.names) ** -0.5)
    moves: list[Any] = [step]
    burn_in, visited = min(max_steps // 8, _LONGEST_STAGE), []
    for temperature in (2, 2, 1.5, 1):
        sampler = sampler_with(moves, temperature)
        state = sampler.run_mcmc(state, burn_in)
        visited.append(sampler.get_chain(flat=True))
        latest, whole = _jumps(visited[-1]), _jumps(np.vstack(visited))
        moves = [(step, 0.4), (latest, 0.3), (whole, 0.3)]

    sampler, steps = sampler_with(moves), max_steps - len(visited) * burn_in
    while True:
        state = sampler.run_mcmc(state, min(500, steps - sampler.iteration))
        posterior = _summarise(sampler, surface)
        if posterior.converged or sampler.iteration >= steps:
            return posterior


def _heights(surface: Surface) -> list[bool]:
    return [name.endswith("_height") for name in surface.names]


def _position(surface: Surface, walker: NDArray) -> NDArray:
    """Where a walker is on the surface; NaN if one of its 1/h is negative."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(_heights(surface), -np.log(walker) / surface.scales, walker)


def _jumps(visited: NDArray) -> MHMove:
    """Proposals from a kernel density estimate of the positions visited."""
    density = gaussian_kde(visited[:: 1 + len(visited) // 1500].T)

    def propose(positions: NDArray, random: Any) -> tuple[NDArray, NDArray]:
        proposed = density.resample(len(positions), random)
        return proposed.T, density.logpdf(positions.T) - density.logpdf(proposed)

    return MHMove(propose)


def _scatter(surface: Surface, walkers: int, rng: np.random.Generator) -> NDArray:
    """Starting positions spread about as the posterior is, reflected into bounds."""
    curvatures, axes = np.linalg.eigh(surface.curvature(surface.start))
    widths = 0.7 / np.sqrt(np.maximum(curvatures, 0.1))
    positions = surface.start + rng.normal(0, widths, (walkers, len(widths))) @ axes.T
    positions = surface.low + np.abs(positions - surface.low)
    return np.maximum(surface.high - np.abs(surface.high - positions), surface.low)


def _summarise(sampler: emcee.EnsembleSampler, surface: Surface) -> Posterior:
    chain = sampler.get_chain()
    time = float(
        np.nan_to_num(emcee.autocorr.integrated_time(chain, tol=0), nan=1e9).max()
    )
    half = len(chain) // 2
    halves = np.concatenate([chain[:half], chain[-half:]], axis=1)
    within = halves.var(axis=0, ddof=1).mean(axis=0)
    r_hat = np.sqrt(1 - 1 / half + halves.mean(axis=0).var(axis=0, ddof=1) / within)
    thinned = chain[:: int(np.clip(time / 4, 1, 10))].reshape(-1, chain.shape[-1])
    return Posterior(
        samples=pd.DataFrame(map(surface.values, _position(surface, thinned)))[
            surface.names
        ],
        steps=len(chain),
        correlation_time=time,
        r_hat=float(r_hat.max()),
        acceptance=float(sampler.acceptance_fraction.mean()),
    )
