"""Fitting the default prior to a table: its cuts, its groups, then several members."""

from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm import tqdm

from firstrung.denoise.prior.conditional.errors import Errors
from firstrung.denoise.prior.conditional.groups import MOST_COMPONENTS, find_groups
from firstrung.denoise.prior.conditional.model import ConditionalPrior, Member
from firstrung.denoise.prior.conditional.predictors import Predictors
from firstrung.denoise.prior.conditional.training import fit_member
from firstrung.denoise.screening import column
from firstrung.denoise.settings import COLOURS, Options
from firstrung.numerics.threads import thread_map
from firstrung.releases import release_of
from firstrung.sample.parallax_cuts import find_cuts

# Member m leaves out the stars whose place in the table is m, modulo this.
FOLDS = 10
_STARS_FOR_GROUPS = 100_000
# Fits of fewer stars differ enough that it pays to average four, and not two.
_MANY_STARS = 200_000


def fit_conditional(
    stars: pd.DataFrame, options: Options, start: ConditionalPrior | None = None
) -> ConditionalPrior:
    """`stars` are in random order, and all have a parallax. It has no `check` yet.

    A `start` is a prior of the same stars with slightly other photometry.
    """
    cuts = find_cuts(column(stars, "parallax"), column(stars, "parallax_error"))
    scale = None if options.error_scale == "auto" else options.error_scale
    prior = ConditionalPrior(
        bands=dict(stars.attrs.get("bands", {})),
        predictors=Predictors.of(stars, _wanted(options)),
        errors=Errors(
            scale, options.error_floor or 0.0, release_of(stars, options.release).name
        ),
        cuts=cuts,
        stars=len(stars),
        simulated=bool(stars.attrs.get("simulated")),
    )
    if start:
        prior = replace(prior, groups=start.groups)
    elif "motion" in prior.predictors.used:
        some = stars[:_STARS_FOR_GROUPS]
        points = prior.predictors.kinematics(some, prior.predictors.values(some))
        chosen = options.components
        most = chosen if isinstance(chosen, int) else MOST_COMPONENTS
        prior = replace(prior, groups=find_groups(*points, most, options.seed))

    seen, places = prior.see(stars), np.arange(len(stars))
    count = 2 if len(stars) > _MANY_STARS else 4
    off = None if options.progress else True  # With None, it shows in a terminal.
    with tqdm(total=count, desc="Fitting the prior", disable=off, leave=False) as bar:

        def member(number: int) -> Member:
            kept = seen[places[~held_out(len(seen), number)]]
            first = start.members[number] if start else None
            fitted = fit_member(prior, kept, [options.seed, number], first)
            bar.update()
            return fitted

        return replace(prior, members=tuple(thread_map(member, range(count))))


def held_out(count: int, member: int) -> np.ndarray:
    """Which of `count` stars a member is not fitted to. Of a handful, none."""
    return (np.arange(count) % FOLDS == member) & (count >= FOLDS)


def _wanted(options: Options) -> list[str]:
    switches = {
        **dict.fromkeys(COLOURS, options.colour),
        "mag": options.magnitude,
        "position": options.position,
        "motion": options.proper_motion is not False,
    }
    return [name for name, on in switches.items() if on]
