"""Injection and recovery: what the paper's fit makes of mocks whose tip is known."""

import math
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.branch.gaia_colours import passes_query
from firstrung.branch.mock_giants import TRUTH, redraw_giants
from firstrung.errors import InputError
from firstrung.fitting.intervals import trace_profile
from firstrung.fitting.result import Estimate
from firstrung.numerics.threads import thread_map
from firstrung.tip.field.fit import fit_giants, nearest_tip, surface_of
from firstrung.tip.field.giants import Giants, as_giants
from firstrung.tip.field.result import FieldFit

# Mean and spread of the magnitude errors: the paper's APASS sample, and DR3's spectra.
MAG_ERRORS = {"APASS": (0.084, 0.065), "DR3": (0.012, 0.003), "DR4": (0.012, 0.003)}
DR4_PARALLAX_ERROR = 0.01
# A shift compares a mock with itself, so few are needed.
_MOCKS_FOR_CUTS = 60
# Each of the query's two cuts alone, and both.
_CUTS: dict[str, dict[str, float]] = {
    "g": {"min_bp_rp": -math.inf},
    "colour": {"max_g_mag": math.inf},
    "both": {},
}


@dataclass(frozen=True)
class Experiment:
    """The truth to draw mocks from, their errors, and how they are fitted.

    Attributes:
        fixed: The parameters that are held in the fit.
        survey: One of MAG_ERRORS, whose errors replace the sample's own.
        stars: In each mock; by default, one for each star of the sample.
        query_cuts: Also refit the first mocks after the paper's G and colour cuts.
        error_trend: Let parallax errors follow magnitude as the sample's do, which the
            likelihood does not allow for.
    """

    name: str
    truth: Mapping[str, float]
    fixed: Mapping[str, float]
    survey: str
    stars: int | None = None
    query_cuts: bool = False
    error_trend: bool = False


def survey_experiment(survey: str, beta: float, stars: int | None = None) -> Experiment:
    """For `recover`: mocks with one survey's errors, fitted with their true shape."""
    if survey not in MAG_ERRORS:
        raise InputError(
            f"no survey is named {survey!r}; choose {', '.join(MAG_ERRORS)}"
        )
    truth = TRUTH | {"beta": beta}
    fixed = {name: truth[name] for name in ("alpha", "beta", "gamma")}
    name = f"{survey}, β = {beta:g}"
    return Experiment(name, truth, fixed, survey, stars, query_cuts=survey == "APASS")


def survey_plan(mocks: int, stars: int | None = None) -> list[tuple[Experiment, int]]:
    """Each standard experiment, and its number of mocks.

    A strong and a weak break test the coverage. Table 2's forecast, and errors that
    follow magnitude, need only a quarter as many mocks.
    """
    cases = product((0.8, 0.3), ("APASS", "DR3"))
    plan = [(survey_experiment(survey, beta, stars), mocks) for beta, survey in cases]
    forecast = survey_experiment("DR4", 0.8, stars)
    trend = replace(plan[1][0], name="DR3, error trend", error_trend=True)
    return plan + [(one, max(4, mocks // 4)) for one in (forecast, trend)]


def recover(
    giants: Any, experiment: Experiment, indices: Iterable[int], *, seed: int = 0
) -> pd.DataFrame:
    """Draw and fit mocks with the sample's errors, latitudes and selection.

    A mock depends on the seed and its index alone, so jobs can share the indices out.
    `fall` is how far the profile at the true tip lies below the maximum.
    """
    giants = as_giants(giants)

    def one(index: int) -> dict[str, Any]:
        rng = np.random.default_rng([seed, zlib.crc32(experiment.name.encode()), index])
        mock, fit, row = _recover_one(giants, experiment, rng)
        if experiment.query_cuts and index < _MOCKS_FOR_CUTS:
            row |= _cut_shifts(mock, fit, experiment.truth, rng)
        return {"experiment": experiment.name, "mock": index} | row

    return pd.DataFrame(thread_map(one, indices))


def _recover_one(
    giants: Giants, experiment: Experiment, rng: np.random.Generator
) -> tuple[Giants, FieldFit, dict[str, Any]]:
    truth = experiment.truth
    design, error_trend = _design(giants, experiment, rng)
    stars = redraw_giants(
        design, truth, selection=giants.selection, error_trend=error_trend, seed=rng
    )
    stars.attrs = {}  # pandas would copy them at every step.
    mock = Giants(stars, giants.selection)
    fit = fit_giants(mock, fixed=experiment.fixed, intervals=["tip"])
    tip, lower, upper = fit["tip"].value, fit["tip"].lower, fit["tip"].upper
    surface = surface_of(mock, fit)
    best = replace(surface.at(surface.start), metric=surface.metric)
    at_truth = trace_profile(surface, best, [{"tip": truth["tip"]}], 1e-3)[0]
    fall = best.height - at_truth.height
    row: dict[str, Any] = {"stars": len(mock), "usable": fit.usable, "fall": fall}
    row |= {"truth": truth["tip"], "tip": tip, "lower": lower, "upper": upper}
    return mock, fit, row


def _cut_shifts(
    mock: Giants, fit: FieldFit, truth: Mapping[str, float], rng: np.random.Generator
) -> dict[str, float]:
    """What each cut does to the tip of the same stars, with β held at its truth."""
    start = {name: Estimate(truth[name], fixed=fit[name].fixed) for name in fit.values}
    start["beta"] = Estimate(truth["beta"], fixed=True)
    start["tip"] = Estimate(nearest_tip(mock, replace(fit, parameters=start)))
    whole, seed = replace(fit, parameters=start), rng.integers(2**32)
    if math.isnan(whole["tip"].value):
        return {f"shift_by_{name}": math.nan for name in _CUTS}
    shifts = {}
    for name, limits in _CUTS.items():
        same = np.random.default_rng(seed)
        passes = passes_query(mock.stars, same, tip=truth["tip"], **limits)
        tip = nearest_tip(replace(mock, stars=mock.stars[passes]), whole)
        shifts[f"shift_by_{name}"] = tip - whole["tip"].value
    return shifts


def _design(
    giants: Giants, experiment: Experiment, rng: np.random.Generator
) -> tuple[dict[str, NDArray], float]:
    """The mock's errors and latitudes, and the trend of its parallax errors."""
    names = "mag", "mag_error", "parallax_error", "sin_b"
    design, trend = {name: giants.stars[name].to_numpy() for name in names}, 0.0
    if experiment.error_trend:
        mag = design["mag"] - np.mean(giants.selection.mag_range)
        trend = np.polyfit(mag, np.log10(design["parallax_error"]), 1)[0]
        design["parallax_error"] = design["parallax_error"] / 10 ** (trend * mag)
    if experiment.stars:
        rows = rng.integers(len(giants), size=experiment.stars)
        design = {name: column[rows] for name, column in design.items()}
    mean, spread = MAG_ERRORS[experiment.survey]
    width = math.sqrt(math.log1p((spread / mean) ** 2))
    errors = mean * rng.lognormal(-(width**2) / 2, width, len(design["mag"]))
    design["mag_error"] = errors.clip(max=0.5)
    if experiment.survey == "DR4":
        scale = DR4_PARALLAX_ERROR / np.median(design["parallax_error"])
        design["parallax_error"] = design["parallax_error"] * scale
    return design, trend
