"""Profile likelihoods on grids, for figures and for readers' own intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.fitting.intervals import trace_outwards
from firstrung.numerics.threads import thread_map
from firstrung.settings import without_unit
from firstrung.tip.field.fit import surface_of
from firstrung.tip.field.giants import Giants, as_giants
from firstrung.tip.field.result import FieldFit

# The points of a profile in one parameter, and along each side of one in two.
_ON_LINE, _ON_SIDE = 25, 17


def grid_around(
    fit: FieldFit, name: str, limits: Sequence[float], count: int
) -> NDArray:
    """Values within `limits` that reach well beyond the 95% interval of `name`."""
    estimate = fit[name]
    sigmas = np.sqrt(2 * fit.interval_drop)
    margin = (3.6 / sigmas - 1) * (estimate.half_width or np.ptp(limits))
    lower, upper = estimate.lower or estimate.value, estimate.upper or estimate.value
    ends = np.clip([lower - margin, upper + margin], limits[0], limits[1])
    return np.linspace(ends[0], ends[1], count)


def tip_profile(giants: Giants, fit: FieldFit) -> pd.DataFrame:
    """`profile_likelihood` around the fitted tip; empty if that was fixed."""
    if fit["tip"].fixed:
        return pd.DataFrame(columns=[*fit.values, "fall"])
    tips = grid_around(fit, "tip", giants.selection.abs_range, _ON_LINE)
    return profile_likelihood(giants, fit, tips)


def tip_beta_profile(giants: Giants, fit: FieldFit) -> pd.DataFrame:
    """`profile_likelihood` on a square grid around a fit in which both were free."""
    beta = surface_of(giants, fit).parameters["beta"]
    tips = grid_around(fit, "tip", giants.selection.abs_range, _ON_SIDE)
    betas = grid_around(fit, "beta", (beta.low, beta.high), _ON_SIDE)
    return profile_likelihood(giants, fit, tips, betas)


def profile_likelihood(
    giants: Any,
    fit: FieldFit,
    tips: Sequence[float] | NDArray,
    betas: Sequence[float] | NDArray | None = None,
) -> pd.DataFrame:
    """The model of `fit`, refitted at each tip or at each pair of tip and β.

    Returns every parameter's value there, and `fall`: how far ln L (with any ln prior)
    lies below that of `fit`.
    """
    giants, tips = as_giants(giants, fit), without_unit(tips, "mag")
    surface = surface_of(giants, fit)
    top = surface.at(surface.start).height
    nearest = int(np.abs(np.asarray(tips) - fit["tip"].value).argmin())

    def row(held: dict[str, float]) -> list[dict[str, float]]:
        path = [{"tip": tip, **held} for tip in tips]
        points = trace_outwards(surface, path, nearest, tolerance=3e-3)
        return [surface.values(p.position) | {"fall": top - p.height} for p in points]

    rows = thread_map(row, [{}] if betas is None else [{"beta": b} for b in betas])
    return pd.DataFrame([point for points in rows for point in points])
