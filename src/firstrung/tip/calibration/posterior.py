"""The calibration: the tip's posterior in the two populations' model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from firstrung.branch.typical import MEAN_EXTINCTION, SLOPE
from firstrung.errors import FitError, InputError
from firstrung.fitting.laplace import Marginal, marginalise
from firstrung.fitting.parameters import GaussianPrior
from firstrung.releases import release_of
from firstrung.settings import without_unit
from firstrung.tip.calibration.result import Calibration, Line
from firstrung.tip.calibration.settings import Priors
from firstrung.tip.calibration.subsamples import subsample_shifts
from firstrung.tip.field.absolute_magnitudes import tip_colour
from firstrung.tip.field.fit import fit_giants, surface_of
from firstrung.tip.field.giants import Giants, load_giants
from firstrung.tip.field.result import FieldFit

# The others only move all magnitudes together, and so the tip.
FITTED = (
    *("alpha", "beta", "gamma", "colour_step", "colour_slope_above"),
    *("parallax_offset", "error_scale"),
)
_LEVELS = ndtr([-1, 0, 1])


def calibrate(
    table: Any,
    priors: Priors | None = None,
    *,
    parallax_offset: float = 0.0,
    release: str = "auto",
    subsamples: bool = True,
    **selection: Any,
) -> Calibration:
    """The tip's posterior median and 68% interval, and what each prior adds to that.

    Args:
        table: As for `fit_field`, with V−I and positions; or stars that `load_giants`
            gave for the populations.
        priors: By default those of the config.
        parallax_offset: Added to the mean of that prior, in mas. It is 0.012 for
            parallaxes that have the Lindegren zero point, but lack Eq. 1.
        release: Of the parallaxes, if the table does not tell. Two priors follow it.
        subsamples: Also see how the tip moves when parts of the sample are left out.
        selection: `mag_range`, `abs_range`, `colour_range`, `max_g_mag` or `columns`.
    """
    giants = table
    if not isinstance(giants, Giants):
        giants = load_giants(table, model="populations", **selection)
    elif selection or not giants.limits:
        raise InputError('load the giants with their selection and model="populations"')
    priors = (priors or Priors()).for_release(release_of(giants.stars, release))
    offset = priors.parallax_offset.mean + without_unit(parallax_offset, "mas")
    priors = _changed(priors, "parallax_offset", mean=offset)
    fit = fit_giants(giants, prior=joint_prior(priors), fit_offset=True, intervals=[])
    surface, tip = surface_of(giants, fit), fit["tip"]
    if not fit.converged or not tip.error:
        raise FitError(f"{giants.name} gives no calibration: {'; '.join(fit.problems)}")
    extinction = float(np.mean(giants.stars.get("extinction", MEAN_EXTINCTION)))
    # Stars above the tip may be red by a step or by a slope, which makes two ridges.
    reach = min(3.5 * priors.colour_step.error, 0.7)
    steps = priors.colour_step.mean + np.linspace(-reach, reach, 11)
    stride = min(1.3 * tip.error, 0.08)
    marginal = marginalise(surface, "tip", stride, ("colour_step", steps))
    posterior = _Posterior(marginal, priors, extinction)

    lower, median, upper = posterior.quantiles(priors)
    lines = list(_lines(posterior))
    whole = ((upper - lower) / 2) ** 2
    left = whole - sum(line.error**2 for line in lines)
    shift, blur = posterior.common_error(priors)
    grid, density = (column[::10] for column in marginal.density(blur))
    return Calibration(
        fit=fit,
        model={"tip": median} | marginal.others_at(median - shift),
        statistical=math.sqrt(min(max(left, _variance_with_priors_held(fit)), whole)),
        lines=lines,
        variants=subsample_shifts(giants, fit) if subsamples else {},
        interval=(lower, upper),
        colour=tip_colour(giants, fit),
        posterior=((grid + shift).tolist(), density.tolist()),
    )


def joint_prior(priors: Priors) -> GaussianPrior:
    """The priors of FITTED, with β tied to the slopes.

    The galaxies measure the ratio of the counts within a magnitude of the tip, whose
    logarithm is β + (α + γ) / 2. The prior on β is on that, less its slopes' part.
    """
    beliefs = [getattr(priors, name) for name in FITTED]
    mixing = np.eye(len(FITTED))
    mixing[1, [0, 2]] = -0.5
    mean = mixing @ [belief.mean for belief in beliefs]
    mean[1] += SLOPE
    spread = mixing * [belief.error for belief in beliefs]
    return GaussianPrior(FITTED, mean.tolist(), (spread @ spread.T).tolist())


@dataclass(frozen=True)
class _Posterior:
    """The `marginal` under `priors`, for stars of this mean `extinction`."""

    marginal: Marginal
    priors: Priors
    extinction: float

    def common_error(self, priors: Priors) -> tuple[float, float]:
        """Mean and standard deviation of true minus tabulated dereddened I."""
        zero, scale = priors.zero_point, priors.extinction_scale
        shift = -zero.mean - (scale.mean - 1) * self.extinction
        return shift, math.hypot(zero.error, scale.error * self.extinction)

    def quantiles(self, priors: Priors) -> list[float]:
        marginal = self.marginal.under(joint_prior(priors), joint_prior(self.priors))
        shift, blur = self.common_error(priors)
        return (marginal.quantiles(_LEVELS, blur) + shift).tolist()


def _variance_with_priors_held(fit: FieldFit) -> float:
    """The tip's variance with all of FITTED known: the least that the stars leave."""
    names = ["tip", *FITTED]
    covariance = [[fit.covariance[a][b] for b in names] for a in names]
    return 1 / np.linalg.inv(covariance)[0, 0]


def _changed(priors: Priors, name: str, **change: float) -> Priors:
    return priors.replace(**{name: getattr(priors, name).replace(**change)})


def _lines(posterior: _Posterior) -> Iterator[Line]:
    """A prior's part of the error is how far the tip moves with its mean.

    In a Gaussian posterior these parts and that of the stars add in quadrature.
    """
    priors = posterior.priors
    median = posterior.quantiles(priors)[1]
    for name, belief in priors:
        shifts = [
            posterior.quantiles(_changed(priors, name, mean=mean))[1] - median
            for mean in (belief.mean - belief.error, belief.mean + belief.error)
        ]
        yield Line(
            name,
            abs(shifts[1] - shifts[0]) / 2,
            belief.source,
            shifts,
            prior=(belief.mean, belief.error),
            fitted=posterior.marginal.moments(name) if name in FITTED else None,
        )
