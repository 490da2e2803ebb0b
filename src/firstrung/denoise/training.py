"""Fitting a prior on a table of stars."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from firstrung.denoise.features import (
    ErrorModel,
    Features,
    Observations,
    observe,
    screen,
)
from firstrung.denoise.mixture import Floats
from firstrung.denoise.prior import Prior, Support
from firstrung.denoise.tuning import choose_components
from firstrung.denoise.xd import MAX_COMPONENTS, XD
from firstrung.errors import InputError

LEAST_STARS = 30
STARS_A_COMPONENT = 100

# The made-up member of each component: its width in y as a share of y (0.4 mag), and
# on each other axis as a share of the stars' spread.
_Y_WIDTH = 0.2
_OTHER_WIDTH = 0.1

logger = logging.getLogger(__name__)


def fit_prior(
    stars: pd.DataFrame,
    *,
    components: int | Literal["auto"] = 128,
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
        regularise: keep components from growing narrower than their stars can show.
            The paper does not.
    """
    features = features or (start.features if start else Features.of(stars))
    errors = errors or (start.errors if start else ErrorModel())
    seen = training_points(stars, features, errors)
    values, noise = seen.values, seen.total_noise
    estimator = estimator_for(seen, components, seed=seed, regularise=regularise)
    if components == "auto" and start is None:
        estimator.n_components = choose_components(estimator, values, noise)
    estimator = replace(estimator, progress=progress)
    estimator.fit(values, noise, start=start.mixture if start else None)
    if not estimator.report_.converged:
        logger.warning(
            "The prior's fit stopped early: %s", estimator.report_.stop_reason
        )
    support = Support(len(values))
    return Prior(estimator.mixture_, features, errors, support, estimator.report_)


def training_points(
    stars: pd.DataFrame, features: Features, errors: ErrorModel
) -> Observations:
    """The usable rows as points; an error if they are too few to learn from."""
    reasons = screen(stars, features)
    usable = reasons == ""
    if usable.sum() < LEAST_STARS:
        counts = pd.Series(reasons[~usable]).value_counts()
        causes = "".join(f"; {count} are {reason}" for reason, count in counts.items())
        raise InputError(
            f"{usable.sum()} of {len(stars)} rows can be used{causes}. Fitting a prior "
            f"takes at least {LEAST_STARS}; for fewer, apply a stored one"
        )
    seen = observe(stars if usable.all() else stars[usable], features, errors)
    for axis, column in zip(features.axes, seen.values.T, strict=True):
        if np.isnan(column).all():
            raise InputError(f"no usable row has a value for the feature {axis}")
    return seen


def estimator_for(
    seen: Observations,
    components: int | Literal["auto"],
    *,
    seed: int = 0,
    regularise: bool = True,
) -> XD:
    """An unfitted XD with as many components as are asked for and `seen` allows."""
    most = 512 if components == "auto" else components
    if not isinstance(most, int | np.integer) or not 1 <= most <= MAX_COMPONENTS:
        raise InputError(
            f"components must be 1 to {MAX_COMPONENTS} or auto, not {most}"
        )
    return XD(
        min(most, max(1, len(seen.values) // STARS_A_COMPONENT)),
        seed=seed,
        regulariser=_regulariser(seen.values) if regularise else None,
    )


def _regulariser(values: Floats) -> Callable[[Floats], Floats]:
    """Where noise hides a component's width, the likelihood alone often makes it zero.

    Posteriors are then far too narrow. One made-up member of ordinary width prevents
    that, and hardly matters where the stars do show the width.
    """
    sample = values[:: 1 + len(values) // 8192, :-1]
    low, high = np.nan_to_num(np.nanquantile(sample, [0.16, 0.84], axis=0))
    others = np.square(_OTHER_WIDTH * (high - low) / 2)

    def variances(means: Floats) -> Floats:
        result = np.square(_Y_WIDTH * means)
        result[:, :-1] = others
        return result

    return variances
