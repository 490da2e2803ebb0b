"""Fitting a prior on a table of stars."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from firstrung.denoise.prior.diagram.features import (
    ErrorModel,
    Features,
    Observations,
    observe,
    screen,
)
from firstrung.denoise.prior.diagram.model import Prior, Support
from firstrung.denoise.prior.diagram.tuning import (
    ErrorScale,
    choose_components,
    fit_error_scale,
)
from firstrung.denoise.settings import COMPONENTS, Options
from firstrung.errors import InputError
from firstrung.xd.fit import FitSettings, fit_mixture
from firstrung.xd.mixture import Floats
from firstrung.xd.points import Points
from firstrung.xd.scaling import middle_and_spread

LEAST_STARS = 30
STARS_A_COMPONENT = 100
_SCALE_STARS = 200_000
# Where the scale of the errors is sought, each component counts one made-up member: of
# this width in y as a share of y (0.4 mag), and on other axes of the stars' spread.
_Y_WIDTH, _OTHER_WIDTH = 0.2, 0.3

logger = logging.getLogger(__name__)


def fit_diagram(
    stars: pd.DataFrame, options: Options, start: Prior | None = None
) -> Prior:
    """Deconvolve the usable rows of `stars`, or refine a `start` of nearly the same."""
    features, errors = (
        (start.features, start.errors) if start else _model(stars, options)
    )
    seen = training_points(stars, features, errors)
    values, noise = seen.values, seen.total_noise
    automatic = options.components == "auto"
    most = 512 if automatic else int(options.components or COMPONENTS)
    settings = _settings(values, most, options.seed)
    if automatic and start is None:
        settings.n_components = choose_components(settings, values, noise)
    settings.progress = options.progress
    fit = fit_mixture(settings, Points(values, noise), start.mixture if start else None)
    if not fit.report.converged:
        logger.warning("The prior's fit stopped early: %s.", fit.report.stop_reason)
    support, simulated = _support(values, features), bool(stars.attrs.get("simulated"))
    return Prior(
        fit.mixture, features, errors, support, fit.report, simulated=simulated
    )


def _model(stars: pd.DataFrame, options: Options) -> tuple[Features, ErrorModel]:
    features = Features.of(
        stars, proper_motion=bool(options.proper_motion), context=options.context
    )
    errors = ErrorModel(floor=options.error_floor or 0.0, photometric=False)
    scale = options.error_scale or 1.0
    if scale == "auto":
        some = stars.iloc[:: 1 + len(stars) // _SCALE_STARS]
        found = estimate_error_scale(some, features, errors, options.seed)
        logger.info("Estimated error scale: %.3f ± %.3f", found.value, found.error)
        scale = round(found.value, 3)
    return features, replace(errors, scale=scale)


def estimate_error_scale(
    stars: pd.DataFrame, features: Features, errors: ErrorModel, seed: int
) -> ErrorScale:
    """The factor on the quoted parallax errors that makes `stars` most likely.

    It is known only if similar stars have unlike errors; a `FitError` says when not.
    The floor of `errors` is held fixed.
    """
    values = training_points(stars, features, errors).values

    def noise(scale: float) -> Floats:
        return training_points(
            stars, features, replace(errors, scale=scale)
        ).total_noise

    settings = replace(_settings(values, 64, seed), regulariser=_regulariser(values))
    return fit_error_scale(settings, values, noise)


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
            f"{usable.sum()} of {len(stars)} rows can be used{causes}. The paper's fit "
            f"takes at least {LEAST_STARS}; for fewer, apply a stored prior"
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


def _settings(values: Floats, most: int, seed: int) -> FitSettings:
    return FitSettings(
        min(most, max(1, len(values) // STARS_A_COMPONENT)),
        seed=seed,
        # The paper's in its two dimensions. In more, the last gains only fit chance.
        tolerance=1e-5 if values.shape[1] == 2 else 1e-4,
    )


def _regulariser(values: Floats) -> Callable[[Floats], Floats]:
    """Where noise hides a component's width, the likelihood alone often makes it zero.

    One made-up member of ordinary width prevents that, and hardly matters elsewhere.
    """
    others = np.square(_OTHER_WIDTH * middle_and_spread(values)[1, :-1])

    def variances(means: Floats) -> Floats:
        result = np.square(_Y_WIDTH * means)
        result[:, :-1] = others
        return result

    return variances
