"""This project's recipe: the shape fitted, the best density law, and a wide interval.

With the shape fitted, the profile of the tip is flat and may have two maxima. The
highest point then jumps about with the noise, and a 68% interval can miss the second
maximum. So the recipe takes the middle of the 95% interval, and a quarter of its width
as the error. For a parabolic profile these are the usual value and error.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import chdtrc

from firstrung.branch.density import LAWS
from firstrung.errors import FitError
from firstrung.fitting.parameters import GaussianPrior
from firstrung.numerics.threads import thread_map
from firstrung.tip.field.fit import fit_giants, model_of
from firstrung.tip.field.giants import Giants, as_giants
from firstrung.tip.result import FieldFit, Fit, PriorTest

SHAPE = ("alpha", "beta", "gamma")
TWO_SIGMA_DROP = 2.0
# Below this p-value the giants are taken to contradict a prior.
PRIOR_REJECTED = 0.01


def fit_widely(giants: Giants, **model: Any) -> FieldFit:
    """`fit_giants`, with the 95% interval of the tip that `central_tip` needs."""
    return fit_giants(giants, **model, intervals=["tip"], drop=TWO_SIGMA_DROP)


def central_model(giants: Giants, fit: FieldFit, sigmas: float = 0) -> FieldFit:
    """The best model whose tip is the central one, or so many errors from it."""
    model, (tip, error) = model_of(fit), fit.central_tip
    model["fixed"]["tip"] = tip + sigmas * error
    return fit_giants(giants, **model, intervals=[])


def shape_prior(galaxies: Sequence[Fit]) -> GaussianPrior:
    """What to expect of the Milky Way's slopes and β, if it is one more such galaxy.

    β trades against the slopes, so the three travel together, from fits in which all
    were free. The covariance is the galaxies' scatter plus their mean measurement
    covariance, widened for the error of the mean. A handful of galaxies may have no
    scatter in some direction, so the measurement error is not taken out of it.
    """
    for number, fit in enumerate(galaxies, 1):
        fit.require_usable(f"galaxy {fit.name or number}")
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
    giants: Any,
    densities: Iterable[str] = tuple(LAWS),
    *,
    fixed: Mapping[str, float] | None = None,
    prior: GaussianPrior | None = None,
    test_prior: bool = True,
) -> dict[str, FieldFit]:
    """One wide fit for each density law.

    With `test_prior`, a prior that the giants contradict is set aside. Each fit's
    `prior_test` has the test's result, and the tips with and without it.
    """
    giants = as_giants(giants)
    names = list(densities)

    def fit_all(prior: GaussianPrior | None) -> dict[str, FieldFit]:
        model = {"fixed": fixed, "prior": prior}
        fits = thread_map(lambda law: fit_widely(giants, density=law, **model), names)
        return dict(zip(names, fits, strict=True))

    if prior is None:
        return fit_all(None)
    fits = fit_all(prior)
    bound = min(fits.values(), key=information_criterion)
    free = fit_widely(giants, **model_of(bound) | {"prior": None})
    test = _test_prior(prior, bound, free)
    if test_prior and test.p_value < PRIOR_REJECTED:
        fits = fit_all(None)
    return {name: replace(fit, prior_test=test) for name, fit in fits.items()}


def _test_prior(prior: GaussianPrior, bound: FieldFit, free: FieldFit) -> PriorTest:
    """Twice what the prior costs the maximum is χ², if both describe the same shape."""
    cost = free.log_likelihood - bound.log_likelihood - prior(bound.values)[0]
    return PriorTest(
        chi_squared=2 * max(cost, 0),
        p_value=float(chdtrc(len(prior.names), 2 * max(cost, 0))),
        mean=dict(zip(prior.names, map(float, prior.mean), strict=True)),
        tip_with=bound.central_tip[0] if bound.usable else None,
        tip_without=free.central_tip[0] if free.usable else None,
    )


def information_criterion(fit: FieldFit) -> float:
    """The Bayesian information criterion: the lower, the better."""
    free = len(fit.parameters) - len(fit.fixed)
    return float(free * np.log(fit.n_stars) - 2 * fit.log_likelihood)


def best_density(fits: Mapping[str, FieldFit]) -> FieldFit:
    """The fit with the lowest information criterion. It must give a tip."""
    name = min(fits, key=lambda name: information_criterion(fits[name]))
    return fits[name].require_usable(f"the fit with the best density law, {name},")
