"""Fitting a prior on a table of stars."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from firstrung.denoise.prior.features import (
    ErrorModel,
    Features,
    Observations,
    observe,
    screen,
)
from firstrung.denoise.prior.stored import Prior, Support
from firstrung.denoise.prior.tuning import (
    ErrorScale,
    choose_components,
    fit_error_scale,
)
from firstrung.errors import InputError
from firstrung.xd.estimator import MAX_COMPONENTS, XD
from firstrung.xd.gaussians import record_width
from firstrung.xd.mixture import Floats, Mixture
from firstrung.xd.points import middle_and_spread

Components = int | Literal["auto"]

LEAST_STARS = 30
STARS_A_COMPONENT = 100

# The made-up member of each component: its width in y as a share of y (0.4 mag), and
# on each other axis as a share of the stars' spread.
_Y_WIDTH = 0.2
_OTHER_WIDTH = 0.3

# In over three dimensions, and with fewer stars a parameter, fits differ enough that
# their average predicts held-out stars better than any one.
_STARS_A_PARAMETER = 100
_AVERAGED_FITS = 4

logger = logging.getLogger(__name__)


def fit_prior(
    stars: pd.DataFrame,
    *,
    components: Components = 128,
    features: Features | None = None,
    errors: ErrorModel | None = None,
    start: Prior | None = None,
    seed: int = 0,
    regularise: bool = True,
    progress: bool = False,
) -> Prior:
    """Deconvolve the usable rows of `stars`, which has the standard column names.

    Args:
        components: at most this many, and one for every 100 stars; or "auto", to
            choose by held-out likelihood.
        features, errors: by default those of `start`; else all the table's colours,
            and its errors as quoted.
        start: a prior of nearly the same stars, to refine. It sets `components`.
        regularise: keep components from growing narrower than their stars can show,
            and average several fits where one would follow chance. The paper does not.
    """
    features = features or (start.features if start else Features.of(stars))
    errors = errors or (start.errors if start else ErrorModel())
    seen = training_points(stars, features, errors)
    values, noise = seen.values, seen.total_noise
    estimator = _estimator(values, components, seed, regularise)
    if components == "auto" and start is None:
        estimator.n_components = choose_components(estimator, values, noise)

    parameters = estimator.n_components * record_width(values.shape[1])
    few = values.shape[1] > 3 and len(values) < _STARS_A_PARAMETER * parameters
    starts: list[Mixture | None] = [None] * (
        _AVERAGED_FITS if regularise and few else 1
    )
    if start:
        starts = [*start.mixture.parts(start.fits)]
    fits = [
        replace(estimator, seed=seed + n, progress=progress).fit(values, noise, start=s)
        for n, s in enumerate(starts)
    ]
    report = min((fit.report_ for fit in fits), key=lambda report: report.converged)
    if not report.converged:
        logger.warning("The prior's fit stopped early: %s.", report.stop_reason)
    mixture = Mixture.average([fit.mixture_ for fit in fits])
    support, simulated = _support(values, features), bool(stars.attrs.get("simulated"))
    return Prior(mixture, features, errors, support, report, len(fits), simulated)


def estimate_error_scale(
    stars: pd.DataFrame,
    *,
    features: Features | None = None,
    errors: ErrorModel | None = None,
    seed: int = 0,
) -> ErrorScale:
    """The factor on the quoted parallax errors that makes `stars` most likely.

    It is known only if similar stars have unlike errors; a `FitError` says when not.
    The floor of `errors` is held fixed.
    """
    chosen, model = features or Features.of(stars), errors or ErrorModel()
    values = training_points(stars, chosen, model).values

    def noise(scale: float) -> Floats:
        return training_points(stars, chosen, replace(model, scale=scale)).total_noise

    return fit_error_scale(_estimator(values, 64, seed, True), values, noise)


def training_points(
    stars: pd.DataFrame, features: Features, errors: ErrorModel
) -> Observations:
    """The usable rows as points; an error if they are too few to learn from."""
    reasons = screen(stars, features)
    usable = reasons == ""
    if usable.sum() < LEAST_STARS:
        counts = pd.Series(reasons[~usable]).value_counts()
        causes = "".join(f"; {reason}: {count}" for reason, count in counts.items())
        raise InputError(
            f"{usable.sum()} of {len(stars)} rows can be used{causes}. Fitting a prior "
            f"takes at least {LEAST_STARS}; for fewer, apply a stored one"
        )
    seen = observe(stars if usable.all() else stars[usable], features, errors)
    for axis, column in zip(features.axes, seen.values.T, strict=True):
        if np.isnan(column).all():
            raise InputError(f"no usable row has a value for {axis}")
    return seen


def _support(values: Floats, features: Features) -> Support:
    if not features.context:
        return Support(len(values))
    mag = values[:, features.axes.index("mag")]
    return Support(len(values), magnitudes=[float(mag.min()), float(mag.max())])


def _estimator(
    values: Floats, components: Components, seed: int, regularise: bool
) -> XD:
    most = 512 if components == "auto" else components
    if not isinstance(most, int | np.integer) or not 1 <= most <= MAX_COMPONENTS:
        raise InputError(
            f"components must be 1 to {MAX_COMPONENTS} or auto, not {most}"
        )
    return XD(
        min(most, max(1, len(values) // STARS_A_COMPONENT)),
        seed=seed,
        # The paper's in its two dimensions. In more, the last gains only fit chance.
        tolerance=1e-5 if values.shape[1] == 2 else 1e-4,
        regulariser=_regulariser(values) if regularise else None,
    )


def _regulariser(values: Floats) -> Callable[[Floats], Floats]:
    """Where noise hides a component's width, the likelihood alone often makes it zero.

    Posteriors are then too narrow. One made-up member of ordinary width prevents that,
    and hardly matters where the stars do show the width.
    """
    others = np.square(_OTHER_WIDTH * middle_and_spread(values)[1, :-1])

    def variances(means: Floats) -> Floats:
        result = np.square(_Y_WIDTH * means)
        result[:, :-1] = others
        return result

    return variances
