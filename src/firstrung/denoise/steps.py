"""The steps of `denoise_table`, one by one.

Each takes a path, frame, astropy table or dict, and the keywords of `Options`.
"""

from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from firstrung.denoise.learning import fitted, stored_prior, training_sample
from firstrung.denoise.posterior.summaries import (
    Window,
    parallax_densities,
    summarise_posteriors,
    window_of,
)
from firstrung.denoise.prior.compatibility import check_named_bands
from firstrung.denoise.prior.stored import AnyPrior
from firstrung.denoise.reading import read_prepared
from firstrung.denoise.settings import Options
from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.xd.mixture import Floats


def fit_prior(stars: Any, **options: Any) -> AnyPrior:
    """The prior of a table's stars: a `ConditionalPrior`, or with `paper` a `Prior`."""
    chosen = _options(options)
    return fitted(training_sample([read_prepared(stars, chosen, None)], chosen), chosen)


def apply_prior(
    stars: Any,
    prior: AnyPrior | PathLike,
    *,
    window: Window | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Each star's posterior mean, width and quantiles (mas), distances (pc) and flag.

    A `window` of parallaxes, in mas, cuts the posteriors under a `Prior`.
    """
    table, stored, chosen = _ready(stars, prior, options)
    window = window or window_of(chosen.paper)
    return summarise_posteriors(table, stored, window=window, levels=chosen.levels)


def posterior_pdf(
    stars: Any,
    prior: AnyPrior | PathLike,
    grid: ArrayLike,
    *,
    window: Window | None = None,
    **options: Any,
) -> Floats:
    """Each star's density per mas at the ascending parallaxes `grid`, (N, G)."""
    table, stored, chosen = _ready(stars, prior, options)
    return parallax_densities(
        table, stored, grid, window=window or window_of(chosen.paper)
    )


def _options(
    options: dict[str, Any], prior: AnyPrior | PathLike | None = None
) -> Options:
    if misplaced := options.keys() & {"dust_map", "prior", "samples"}:
        name = min(misplaced)
        raise InputError(f"{name} is an option of denoise_table, and not of its steps")
    return Options(**options, prior=prior)


def _ready(
    stars: Any, prior: AnyPrior | PathLike, options: dict[str, Any]
) -> tuple[pd.DataFrame, AnyPrior, Options]:
    chosen = _options(options, prior)
    if (stored := stored_prior(chosen)) is None:
        raise InputError("no prior was given")
    table = read_prepared(stars, chosen, stored)
    check_named_bands(table, stored)
    return table, stored, chosen
