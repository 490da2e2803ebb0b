"""Getting a run's prior: fitted to its stars or stored, and then checked on them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from firstrung.denoise.check import Check, Outcomes, check_outcomes
from firstrung.denoise.posterior.conditional import posteriors
from firstrung.denoise.prior.compatibility import check_photometry
from firstrung.denoise.prior.conditional.fit import fit_conditional, held_out
from firstrung.denoise.prior.conditional.likelihood import LogNormals, likelihood
from firstrung.denoise.prior.conditional.model import ConditionalPrior, Prediction, Seen
from firstrung.denoise.prior.diagram.fit import fit_diagram
from firstrung.denoise.prior.diagram.model import Prior
from firstrung.denoise.prior.stored import AnyPrior, read_prior
from firstrung.denoise.prior.subsample import Subsample
from firstrung.denoise.screening import column, has_parallax, repeated
from firstrung.denoise.settings import Options
from firstrung.errors import InputError
from firstrung.files import is_path, name_of
from firstrung.numerics.blas import plain_blas
from firstrung.numerics.threads import thread_map
from firstrung.sample.parallax_cuts import find_cuts
from firstrung.xd.mixture import Floats

# Of a larger table, a random sample trains the prior: the paper's, and the default.
_DIAGRAM_STARS, _CONDITIONAL_STARS = 2_000_000, 400_000
_CHECKED_STARS, _STARS_A_TASK = 50_000, 2048


def stored_prior(options: Options) -> AnyPrior | None:
    """The prior to apply, with any error scale and floor that are given."""
    if options.prior is None:
        return None
    name = name_of(options.prior, "the prior")
    prior = read_prior(options.prior) if is_path(options.prior) else options.prior
    given: dict[str, Any] = {"scale": options.error_scale, "floor": options.error_floor}
    if isinstance(prior, Prior):
        features = prior.features
        used = {"proper_motion": features.proper_motion, "context": features.context}
        if options.paper:
            given["photometric"] = False
    elif isinstance(prior, ConditionalPrior):
        used = {"proper_motion": "motion" in prior.predictors.used, "paper": False}
    else:
        raise InputError(f"prior: is a {type(prior).__name__}, not a prior or its file")
    for option, present in used.items():
        if getattr(options, option) and not present:
            raise InputError(f"{name}: was fitted without {option.replace('_', ' ')}")
    left_out = options.proper_motion is False and used["proper_motion"]
    if left_out or not (options.colour and options.magnitude and options.position):
        raise InputError(f"{name}: is already fitted, and uses what it was fitted with")
    given = {key: value for key, value in given.items() if value is not None}
    errors: Any = replace(prior.errors, **given)
    return replace(prior, errors=errors)


def training_sample(chunks: Iterable[pd.DataFrame], options: Options) -> pd.DataFrame:
    size = _DIAGRAM_STARS if options.paper else _CONDITIONAL_STARS
    sample = Subsample(size, options.seed)
    for chunk in chunks:
        sample.add(chunk)
    return sample.table()


def prior_for(
    stars: pd.DataFrame, options: Options, stored: AnyPrior | None
) -> AnyPrior:
    """The `stored` prior if it suits the `training_sample` `stars`, or else a fit."""
    if not stored:
        return fitted(stars, options)
    check_photometry(stars, stored, dust_map=False, vouched=options.same_bands)
    return rechecked(stored, stars, options)


def fitted(
    stars: pd.DataFrame, options: Options, start: AnyPrior | None = None
) -> AnyPrior:
    """A `start` is a prior of the same stars with slightly other photometry."""
    if stars.empty:
        raise InputError("has no rows")
    if options.paper:
        return fit_diagram(stars, options, start if isinstance(start, Prior) else None)
    stars = _shuffled(stars, options.seed)[:_CONDITIONAL_STARS]
    if stars.empty:
        raise InputError("no row has a parallax with a positive error")
    with plain_blas():
        prior = fit_conditional(
            stars, options, start if isinstance(start, ConditionalPrior) else None
        )
        return replace(prior, check=_check(prior, stars, fitted_to=True))


def rechecked(prior: AnyPrior, stars: pd.DataFrame, options: Options) -> AnyPrior:
    """A stored prior, with the check of these stars in place of that of its own."""
    if isinstance(prior, Prior) or (stars := _shuffled(stars, options.seed)).empty:
        return prior
    cuts = find_cuts(column(stars, "parallax"), column(stars, "parallax_error"))
    with plain_blas():
        check = _check(replace(prior, cuts=cuts), stars, fitted_to=False)
    return replace(prior, check=check)


def _shuffled(stars: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each star that has a parallax, once."""
    rows = np.flatnonzero(has_parallax(stars) & ~repeated(stars))
    return stars.iloc[np.random.default_rng(seed).permutation(rows)]


def _check(prior: ConditionalPrior, stars: pd.DataFrame, *, fitted_to: bool) -> Check:
    """Of stars that the prior was `fitted_to`, each member knows all but its fold."""
    seen = prior.see(stars[:_CHECKED_STARS])
    tasks = [
        seen[first : first + _STARS_A_TASK]
        for first in range(0, len(seen), _STARS_A_TASK)
    ]
    found = thread_map(lambda part: _outcomes(prior, part), tasks)
    outcomes = Outcomes(*np.hstack(found))
    if fitted_to:
        outcomes.gain[:] = np.nan
        for number, member in enumerate(prior.members):
            if len(rows := np.flatnonzero(held_out(len(seen), number))):
                unseen = seen[rows]
                predicted = member.predict(unseen, prior.errors.learnt)
                outcomes.gain[rows] = _gain(predicted, unseen)
    values = dict(zip(prior.predictors.axes, seen.values, strict=True))
    return check_outcomes(values, outcomes)


def _outcomes(prior: ConditionalPrior, stars: Seen) -> Floats:
    predicted = prior.predict(stars)
    batches = posteriors(predicted, stars.parallax.astype(float))
    mean, width, _ = np.vstack([moments for *_, moments in batches]).T
    # A cut raises the noise that passes it by σ² times the density at its edge.
    raised = np.zeros(len(stars))
    for sign, edge in zip((-1, 1, -1), stars.edges, strict=True):
        if np.isfinite(edge[0]):
            at_edge = likelihood(predicted.prior, edge, predicted.error, stars.edges)
            raised += sign * predicted.error**2 * np.exp(at_edge.log)
    gain = _gain(predicted, stars)
    return np.array([stars.parallax, predicted.error, mean, width, raised, gain])


def _gain(predicted: Prediction, stars: Seen) -> Floats:
    weights, means, widths = predicted.prior
    broad = LogNormals(np.ones_like(weights[-1:]), means[-1:], widths[-1:])
    own, base = (
        likelihood(prior, stars.parallax, predicted.error, stars.edges).log
        for prior in (predicted.prior, broad)
    )
    return (own - base).astype(float)
