"""This project's recipe: the shape fitted under a prior, and the best density law."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from firstrung.errors import FitError
from firstrung.threads import thread_map
from firstrung.tip.density import LAWS
from firstrung.tip.field import fit_giants
from firstrung.tip.giants import Giants
from firstrung.tip.parameters import GaussianPrior
from firstrung.tip.result import Fit

SHAPE = ("alpha", "beta", "gamma")


def shape_prior(galaxies: Sequence[Fit]) -> GaussianPrior:
    """What to expect of the Milky Way's slopes and β, if it is one more such galaxy.

    β trades against the slopes, so the three travel together, from fits in which all
    were free. The covariance is the galaxies' scatter plus their mean measurement
    covariance, widened for the error of the mean. With a handful of galaxies the scatter
    alone can be near zero in some direction, so the measurement error is not taken out.
    """
    for fit in galaxies:
        fit.require_usable(f"galaxy {fit.details.get('name', '')}")
    if len(galaxies) < 2 or any(fit[n].fixed for fit in galaxies for n in SHAPE):
        raise FitError("a prior on the shape takes two galaxies fitted with it free")
    shapes = np.array([[fit[name].value for name in SHAPE] for fit in galaxies])
    measured = np.mean([_shape_covariance(fit) for fit in galaxies], axis=0)
    covariance = (np.cov(shapes.T) + measured) * (1 + 1 / len(galaxies))
    return GaussianPrior(SHAPE, shapes.mean(axis=0).tolist(), covariance.tolist())


def _shape_covariance(fit: Fit) -> list[list[float]]:
    """A parameter at a bound has no Hessian error; its interval stands in."""

    def entry(a: str, b: str) -> float:
        fallback = (2 * (fit[a].half_width or 0)) ** 2 if a == b else 0.0
        return fit.covariance.get(a, {}).get(b, fallback)

    return [[entry(a, b) for b in SHAPE] for a in SHAPE]


def compare_densities(
    giants: Giants,
    densities: Iterable[str] = tuple(LAWS),
    *,
    fixed: Mapping[str, float] | None = None,
    prior: GaussianPrior | None = None,
) -> dict[str, Fit]:
    """One fit for each density law, with a profile interval for the tip alone."""

    def fit(density: str) -> Fit:
        return fit_giants(
            giants, fixed=fixed, density=density, prior=prior, intervals=["tip"]
        )

    names = list(densities)
    return dict(zip(names, thread_map(fit, names), strict=True))


def information_criterion(fit: Fit) -> float:
    """The Bayesian information criterion: the lower, the better."""
    free = len(fit.parameters) - len(fit.fixed)
    return float(free * np.log(fit.n_stars) - 2 * fit.log_likelihood)


def best_density(fits: Mapping[str, Fit]) -> Fit:
    """The fit with the lowest information criterion. It must give a tip."""
    name = min(fits, key=lambda name: information_criterion(fits[name]))
    return fits[name].require_usable(f"the fit with the best density law, {name},")
