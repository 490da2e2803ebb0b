"""Fitting the tip to field giants."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from firstrung.errors import InputError
from firstrung.sample.selection import Selection
from firstrung.tip.fitting import RIVAL_DROP, maximise
from firstrung.tip.giants import Giants, load_giants
from firstrung.tip.likelihood import OFFSET, FieldLikelihood
from firstrung.tip.parameters import GaussianPrior, Parameter
from firstrung.tip.profile import trace_profile
from firstrung.tip.result import Estimate, Fit
from firstrung.tip.surface import Surface

MIN_STARS = 30
# The gain in ln L (3σ) for which a tip near an edge of the window is believed.
DECISIVE = 4.5


def fit_field(
    table: Any,
    mag_range: tuple[float, float] | None = None,
    abs_range: tuple[float, float] | None = None,
    *,
    fixed: Mapping[str, float] | None = None,
    density: str = "exponential",
    prior: GaussianPrior | None = None,
    fit_offset: bool = False,
    columns: Mapping[str, str] | None = None,
) -> Fit:
    """Fit the tip to field giants by maximum likelihood (Li et al. 2022).

    Args:
        table: A path, frame or astropy table with mag (dereddened I), mag_error,
            parallax (mas), parallax_error, and sin_b or ra and dec.
        mag_range: The range of mag within which the table is complete. Needed unless
            the table carries its selection.
        abs_range: Likewise for nominal absolute magnitude; by default −5 to −3.
        fixed: Values for any of tip, alpha, beta, gamma, parallax_offset and the
            density law's parameters. What is not fixed is fitted, but for the offset.
        density: "exponential" (Eq. 9), "two-component" or "disc-halo".
        prior: A prior on some parameters, such as `shape_prior` of galaxy fits.
        fit_offset: Fit parallax_offset too. It absorbs misfit, so is a diagnostic.
        columns: The table's name for any column that is not recognised.

    Returns:
        The fit. Look at `converged`, `problems` and `notes` before using it.
    """
    giants = load_giants(
        table, mag_range, abs_range, columns=columns, optional=("source_id",)
    )
    return fit_giants(
        giants, fixed=fixed, density=density, prior=prior, fit_offset=fit_offset
    )


def fit_giants(
    giants: Giants,
    *,
    fixed: Mapping[str, float] | None = None,
    density: str = "exponential",
    prior: GaussianPrior | None = None,
    fit_offset: bool = False,
    intervals: Collection[str] | None = None,
    drop: float = 0.5,
) -> Fit:
    """`fit_field` of stars already checked. The last two options are `maximise`'s."""
    fixed = fixed or {}
    likelihood = FieldLikelihood(giants.stars, giants.selection, density)
    parameters = likelihood.parameters(offset=fit_offset or OFFSET in fixed)
    surface = Surface(likelihood, parameters, fixed, prior)
    if surface.names and len(giants) < MIN_STARS:
        reasons = "".join(f"; {note}" for note in giants.notes)
        raise InputError(
            f"{giants.name}: a fit needs {MIN_STARS} usable stars, and there are "
            f"{len(giants)}{reasons}"
        )
    fit = find_tip(surface, len(giants), intervals, drop)
    if "tip" in surface.names:
        _require_filled(giants, likelihood, fit.values)
    details = {
        "density": density,
        "selection": asdict(giants.selection),
        "excluded": dict(giants.excluded),
        "prior": prior and asdict(prior),
        "interval_drop": drop,
        "simulated": giants.simulated,
        "truth": giants.truth,
    }
    return replace(fit, notes=giants.notes + fit.notes, details=details)


def model_of(fit: Fit) -> dict[str, Any]:
    """The options with which `fit_giants` fits the same model again."""
    prior = fit.details["prior"] and GaussianPrior(**fit.details["prior"])
    return {"fixed": fit.fixed, "density": fit.details["density"], "prior": prior}


def surface_of(giants: Giants, fit: Fit) -> Surface:
    """The model of `fit` on `giants`, with searches that start from its values."""
    likelihood = FieldLikelihood(giants.stars, giants.selection, fit.details["density"])
    parameters = {
        name: replace(parameter, start=fit[name].value)
        for name, parameter in likelihood.parameters(
            offset=OFFSET in fit.values
        ).items()
    }
    return Surface(likelihood, parameters, fit.fixed, model_of(fit)["prior"])


def refit(
    giants: Giants,
    fit: Fit,
    held: Mapping[str, float] | None = None,
    intervals: Collection[str] = (),
) -> Fit:
    """The maximum nearest to `fit`, with the tip free and more parameters `held`."""
    changes = {
        name: Estimate(value, fixed=True) for name, value in (held or {}).items()
    }
    changes["tip"] = Estimate(fit["tip"].value)
    surface = surface_of(giants, replace(fit, parameters=fit.parameters | changes))
    nearest = maximise(surface, n_stars=len(giants), intervals=intervals)
    return replace(nearest, details=fit.details | {"interval_drop": 0.5})


def middle_of(tip: Parameter) -> Parameter:
    """The tip, kept to the middle half of its window."""
    quarter = (tip.high - tip.low) / 4
    return replace(tip, low=tip.low + quarter, high=tip.high - quarter)


def find_tip(
    surface: Surface, n_stars: int, intervals: Collection[str] | None, drop: float = 0.5
) -> Fit:
    """Maximise, and prefer a tip that leaves room to measure a slope on either side.

    Near an edge of the window, a free slope can follow the few stars there into a false
    maximum (Li et al. 2022, §3.2). So the middle half is searched first. The whole
    window is searched if the answer touches its ends, or if ln L is decisively higher
    outside; a lesser maximum outside is reported.
    """

    def search(over: Surface, count: int) -> Fit:
        tip = over.parameters["tip"]
        tips = np.linspace(tip.low, tip.high, 2 * count + 1)[1::2].tolist()
        return maximise(
            over, n_stars=n_stars, tips=tips, intervals=intervals, drop=drop
        )

    if "tip" in surface.fixed:
        return search(surface, 0)
    whole, middle = surface.parameters["tip"], middle_of(surface.parameters["tip"])
    fit = search(surface.with_parameters({"tip": middle}), 5)
    best = surface.at(surface.position(fit.values))
    rims = [
        np.linspace(getattr(middle, end), getattr(whole, end), 4)[1:3]
        for end in ("low", "high")
    ]
    outside = [
        point
        for rim in rims
        for point in trace_profile(
            surface, best.position, [{"tip": t} for t in rim], 0.05
        )
    ]
    rival = max(outside, key=lambda point: point.height)
    gain, tip = rival.height - best.height, fit["tip"]
    # A wide interval may touch the ends of the middle, and is then reported as open.
    reach = (
        (tip.lower or tip.value, tip.upper or tip.value)
        if drop < 1
        else [tip.value] * 2
    )
    if (
        gain < DECISIVE
        and middle.low + 1e-3 < reach[0] <= reach[1] < middle.high - 1e-3
    ):
        where = surface.values(rival.position)["tip"]
        note = (
            f"ln L at tip = {where:.2f} differs from the maximum by {gain:+.1f}, but "
            "so near an edge of the window no slope can be measured, and it is not "
            "taken for the tip"
        )
        return replace(fit, notes=[*fit.notes, note]) if gain > -RIVAL_DROP else fit

    fit = search(surface, 10)
    if not middle.low < fit["tip"].value < middle.high and not fit.converged:
        problem = "the tip is too near an edge of the window in nominal M to be trusted"
        return replace(fit, usable=False, problems=[*fit.problems, problem])
    return fit


def _require_filled(
    giants: Giants, likelihood: FieldLikelihood, values: Mapping[str, float]
) -> None:
    """Refuse a table whose stars stop short of the selection that was stated.

    An empty rim of the window looks like a change in the luminosity function or the
    density, and moves the tip. Stars are missing there if the fitted model expects
    them, and the table is also crowded just inside: a poor model alone proves nothing.
    """
    mag, absolute = giants.stars["mag"].to_numpy(), giants.absolute_mag
    ranges = giants.selection.mag_range, giants.selection.abs_range
    just_inside = sum(
        np.sum(x < 2 * x.min() - low) + np.sum(x > 2 * x.max() - high)
        for x, (low, high) in zip((mag, absolute), ranges, strict=True)
    )
    tolerated = max(15, 0.005 * len(giants))
    if just_inside <= tolerated:
        return
    filled = Selection(
        (mag.min(), mag.max() + 1e-9), (absolute.min(), absolute.max() + 1e-9)
    )
    some = giants.stars[:: max(1, len(giants) // 500)]
    stated, spanned = (
        FieldLikelihood(some, selection, likelihood.density).ln_normalisations(values)
        for selection in (giants.selection, filled)
    )
    expected = -len(giants) * np.expm1(spanned - stated).mean()
    if expected > tolerated:
        raise InputError(
            f"{giants.name}: stops short of the stated selection, {giants.selection}: "
            f"its stars span {filled}, and about {expected:,.0f} more belong in "
            "between; state the ranges within which it is complete"
        )
