"""Whether a stored prior describes a table's photometry: its bands, and its dust."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from firstrung.denoise.prior.diagram.features import observe, screen
from firstrung.denoise.prior.diagram.model import Prior
from firstrung.denoise.prior.stored import AnyPrior
from firstrung.errors import InputError
from firstrung.xd.inference import score_samples

_LEAST_STARS, _MOST_STARS = 50, 5000
# In median ln p. Under a Hipparcos prior, its own brightest, nearest or reddest stars
# fall short by less than 1; stars in 2MASS or Gaia bands by 3 and 5.
_GREATEST_SHORTFALL = 2.0
_REMEDY = "If the bands are the same, say so with --same-bands"
# By whether the prior was dereddened: the mismatch, and when it is harmless.
_DUST_MISMATCH = {
    True: (
        "the prior is of dereddened stars, and these have no dust map",
        "they are dereddened already",
    ),
    False: (
        "the prior was fitted without a dust map, and these stars have one",
        "its stars were free of dust",
    ),
}

logger = logging.getLogger(__name__)


def check_photometry(
    stars: pd.DataFrame, prior: AnyPrior, *, dust_map: bool, vouched: bool
) -> None:
    """Refuse a prior that is, or may well be, for photometry unlike that of `stars`.

    Unnamed bands whose diagrams look alike can pass. So can two tables without a dust
    map that are not equally reddened.

    Args:
        dust_map: whether the stars are about to be dereddened.
        vouched: the user says that the two are alike, where no names contradict it.
    """
    if stars.empty:
        raise InputError("has no rows")
    check_named_bands(stars, prior)
    if prior.dereddened != dust_map:
        mismatch, excuse = _DUST_MISMATCH[prior.dereddened]
        if not vouched:
            raise InputError(f"{mismatch}. If {excuse}, say so with --same-bands")
        logger.warning("Note that %s: the results hold only if %s.", mismatch, excuse)
    if not vouched:
        _check_bands(stars, prior)


def check_named_bands(stars: pd.DataFrame, prior: AnyPrior) -> None:
    """Refuse stars that are known to be in other bands."""
    for name, band in stars.attrs.get("bands", {}).items():
        if prior.bands.get(name, band) != band:
            raise InputError(
                f"the prior's {name} is {prior.bands[name]} and the table's is {band}; "
                "fit a prior in the table's own bands"
            )


def _check_bands(stars: pd.DataFrame, prior: AnyPrior) -> None:
    named = {"prior": prior.bands, "table": stars.attrs.get("bands", {})}
    with_mag = isinstance(prior, Prior) or "mag" in prior.predictors.used
    used = ("mag", *prior.colours) if with_mag else prior.colours
    columns = [name for name in used if name in stars]
    for name in columns:
        for one, other in (("prior", "table"), ("table", "prior")):
            if name in named[one] and name not in named[other]:
                raise InputError(
                    f"the {one}'s {name} is {named[one][name]}, but the {other} does "
                    f"not name its band. {_REMEDY}"
                )
    unnamed = not named["prior"].keys() >= set(columns)
    # The default prior has a check of its own, which flags what it does not describe.
    if (
        unnamed
        and isinstance(prior, Prior)
        and _shortfall(stars, prior) > _GREATEST_SHORTFALL
    ):
        raise InputError(
            "these stars' colours and luminosities are unlike the prior's, which is "
            f"probably for other bands. {_REMEDY}"
        )


def _shortfall(stars: pd.DataFrame, prior: Prior) -> float:
    """How much less likely the stars are than the prior's own, under the same noise."""
    features = replace(prior.features, proper_motion=False, context=False)
    stars = stars.iloc[:: 1 + len(stars) // _MOST_STARS]
    stars = stars[screen(stars, features) == ""]
    if len(stars) < _LEAST_STARS:
        return 0.0
    seen = observe(stars, features, prior.errors)
    mixture = prior.mixture.marginal([*range(len(features.colours)), -1])
    noise = np.diagonal(seen.total_noise, axis1=1, axis2=2)
    generator = np.random.default_rng(0)
    own = generator.normal(mixture.sample(len(stars), generator), np.sqrt(noise))
    own[np.isnan(seen.values)] = np.nan

    def typical(values: np.ndarray) -> float:
        # As a density in ln y, so that dwarfs and giants compare.
        stretch = np.log(values[:, -1] ** 2 + noise[:, -1]) / 2
        return float(np.median(score_samples(mixture, values, noise) + stretch))

    return typical(own) - typical(seen.values)
