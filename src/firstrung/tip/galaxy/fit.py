"""The fit of a galaxy's tip, from a table of stars to a distance."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from firstrung.errors import FitError, InputError
from firstrung.fitting.parameters import check_fixed
from firstrung.fitting.result import Estimate, Fit
from firstrung.tip.galaxy.completeness import with_any_loss
from firstrung.tip.galaxy.edge import (
    LEAST_DEPTH,
    LEAST_STEP,
    Edge,
    contrast,
    covered_range,
    find_edge,
    sobel_edge,
)
from firstrung.tip.galaxy.frame import (
    PARAMETERS,
    Frame,
    Priors,
    bootstrap_intervals,
    frame_around,
)
from firstrung.tip.galaxy.stars import Photometry, prepare_photometry

# Mean and standard deviation (Méndez et al. 2002; Makarov et al. 2006).
SLOPE_PRIORS: Priors = {"alpha": (0.3, 0.07), "gamma": (0.3, 0.2)}
# How far free slopes may move the tip from where fixed ones put it, in mag.
EDGE_TOLERANCE = 0.04
MAX_BOOTSTRAP = 100_000

_FEW_STARS = 100
_BAD_FIT, _GOOD_FIT = 0.001, 0.05


def fit_galaxy(
    table: Any,
    *,
    guess: float | None = None,
    window: float = 1.0,
    colour_range: tuple[float, float] | None = None,
    extinction: float = 0.0,
    reddening: float = 0.0,
    fixed: Mapping[str, float] | None = None,
    priors: Priors = SLOPE_PRIORS,
    stay_on_edge: bool = True,
    artificial_stars: Any = None,
    calibration: tuple[float, float] | None = None,
    bootstrap: int | None = None,
    seed: int = 1,
    columns: Mapping[str, str] | None = None,
) -> Fit:
    """Fit tip, alpha, beta and gamma (Li et al. 2022, Eq. 7) to a galaxy's stars.

    Args:
        table: A path, frame, astropy table or dict with I or F814W and its error.
        guess: The tip, to within 0.5 mag. Without it the whole table is searched.
        window: Stars within this many magnitudes of the tip are fitted.
        colour_range: Keep only the stars between these colours.
        extinction: Subtracted from every magnitude. The guess and the result are of
            the corrected magnitudes.
        reddening: Subtracted from every colour, before the cut.
        fixed: Parameters to hold. The others are fitted.
        priors: Mean and standard deviation of Gaussian priors, by parameter.
        stay_on_edge: Narrow the priors if free slopes draw the tip off the edge, as
            they do on most real photometry. The intervals then span both fits.
        artificial_stars: A table of `mag_in` and `mag_out` (empty if not recovered).
            It gives completeness, bias and scatter, in place of the quoted errors.
        calibration: The tip's absolute magnitude and its error, for
            `details["distance_modulus"]` and `details["megaparsecs"]`.
        bootstrap: The number of resamplings for `details["bootstrap"]`. By default
            there are 100 if the model fits badly, and else none.
        seed: For the bootstrap.
        columns: The column to take for a quantity, as in `{"mag": "F814W"}`.

    Raises:
        InputError: The table or an argument cannot be used.
        FitError: The stars show no edge that can be taken for the tip.
    """
    photometry = prepare_photometry(
        table,
        colour_range=colour_range,
        extinction=extinction,
        reddening=reddening,
        artificial_stars=artificial_stars,
        columns=columns,
    )
    fit = fit_photometry(
        photometry,
        guess=guess,
        window=window,
        fixed=fixed,
        priors=priors,
        stay_on_edge=stay_on_edge,
        bootstrap=bootstrap,
        seed=seed,
    )
    return with_distance(fit, *calibration) if calibration else fit


def fit_photometry(
    photometry: Photometry,
    *,
    guess: float | None = None,
    window: float = 1.0,
    fixed: Mapping[str, float] | None = None,
    priors: Priors = SLOPE_PRIORS,
    stay_on_edge: bool = True,
    bootstrap: int | None = None,
    seed: int = 1,
) -> Fit:
    """`fit_galaxy` of stars that are already read, for several fits of one table."""
    fixed = dict(fixed or {})
    _check_options(guess, window, fixed, priors, bootstrap)
    priors = {name: prior for name, prior in priors.items() if name not in fixed}
    slopes = {
        name: fixed.get(name, priors.get(name, usual)[0])
        for name, usual in SLOPE_PRIORS.items()
    }
    try:
        edge = None if "tip" in fixed else find_edge(photometry.mag, guess)
        centre = edge.mag if edge else (fixed["tip"] if guess is None else guess)
        photometry = with_any_loss(photometry, {"tip": centre, **slopes}, window)
        if edge:
            first = frame_around(photometry, centre, window)
            anchor = first.fit(slopes | fixed, {}, intervals=["tip"])["tip"]
            centre = round(anchor.value, 2)
        frame = frame_around(photometry, centre, window)
    except FitError as error:
        raise FitError(f"{photometry.source}: {error}") from None

    fit = frame.fit(fixed, priors)
    if edge and not SLOPE_PRIORS.keys() <= fixed.keys():
        scatter = float(photometry.response.at(centre)[2])
        if _is_off_the_edge(frame, fit, anchor, scatter):
            fit, priors = _on_the_edge(frame, fit, anchor, priors, stay_on_edge)
    details: dict[str, Any] = {"priors": dict(priors), "goodness": frame.goodness(fit)}
    if bootstrap is None and edge and details["goodness"]["p_value"] < _BAD_FIT:
        bootstrap = 100
    if bootstrap:
        details["bootstrap"] = bootstrap_intervals(frame, fit, priors, bootstrap, seed)
    return _described(
        replace(fit, details=fit.details | details), photometry, frame, edge
    )


def cautious_tip(fit: Fit) -> Estimate:
    """The tip, with an interval that spans the fit's and any bootstrap's.

    The fit's own includes any shift that narrowed priors have prevented.
    """
    tip = fit["tip"]
    resampled = fit.details.get("bootstrap", {}).get("parameters", {}).get("tip")
    if not resampled:
        return tip
    return Estimate(
        tip.value,
        max(tip.error or 0, resampled["error"]),
        min(tip.lower or tip.value, resampled["lower"]),
        max(tip.upper or tip.value, resampled["upper"]),
    )


def distance_modulus(tip: Estimate, absolute: float, error: float = 0.0) -> Estimate:
    """m − M, from a dereddened `tip` and a calibration `absolute` ± `error`."""
    value = tip.value - absolute
    ends = [
        None if end is None else value + sign * math.hypot(end - tip.value, error)
        for sign, end in ((-1, tip.lower), (1, tip.upper))
    ]
    total = None if tip.error is None else math.hypot(tip.error, error)
    return Estimate(value, total, ends[0], ends[1])


def with_distance(fit: Fit, absolute: float, error: float = 0.0) -> Fit:
    """`fit`, with the distance that a calibration gives among its details."""
    if not (-6 < absolute < -2 and 0 <= error < 1):
        raise InputError(
            f"the calibration, {absolute:g} ± {error:g}, is not an absolute magnitude "
            "of the tip (near -4) with its error"
        )
    modulus = distance_modulus(cautious_tip(fit), absolute, error)
    distance = {
        "calibration": [absolute, error],
        "distance_modulus": {
            n: getattr(modulus, n) for n in ("value", "error", "lower", "upper")
        },
        "megaparsecs": 10 ** (modulus.value / 5 - 5),
    }
    return replace(fit, details=fit.details | distance)


def _tolerance(anchor: Estimate) -> float:
    return max(EDGE_TOLERANCE, 2 * (anchor.half_width or 0))


def _is_off_the_edge(frame: Frame, fit: Fit, anchor: Estimate, scatter: float) -> bool:
    """Whether free slopes have moved the tip, and something speaks against them.

    Within the scatter a slope and a step look alike, so wrong fixed slopes misplace the
    tip by up to that much. Free ones are believed that far, if they fit the counts.
    """
    shift = abs(fit["tip"].value - anchor.value)
    if shift <= _tolerance(anchor):
        return False
    return shift > scatter or frame.goodness(fit)["p_value"] < _GOOD_FIT


def _spanning(estimate: Estimate, other: Estimate) -> Estimate:
    """`estimate`, with an error and an interval that allow for `other`."""
    ends = [estimate.lower, estimate.upper, other.lower, other.value, other.upper]
    known = [estimate.value, *(end for end in ends if end is not None)]
    error = math.hypot(estimate.error or 0, other.value - estimate.value)
    return replace(estimate, error=error, lower=min(known), upper=max(known))


def _on_the_edge(
    frame: Frame, fit: Fit, anchor: Estimate, priors: Priors, stay: bool
) -> tuple[Fit, Priors]:
    """The fit with the widest priors, up to those given, that keep the tip on the edge.

    Real counts are no broken power law: the asymptotic giants crowd towards the tip,
    and metal-rich giants round its shoulder. Free slopes fit that shoulder instead, and
    with thousands of stars no fixed prior can stop them.
    """
    loose, free = fit, fit["tip"].value
    slopes = priors.keys() & SLOPE_PRIORS.keys()
    note = (
        f"free slopes have drawn the tip {free - anchor.value:+.2f} mag off the edge, "
        f"which fixed ones put at {anchor.value:.3f}"
    )
    if not stay or not slopes:
        return replace(fit, notes=[*fit.notes, note]), priors
    for narrowing in (4, 16, 64, 256):
        narrow = {
            name: (mean, width / narrowing if name in slopes else width)
            for name, (mean, width) in priors.items()
        }
        fit = frame.fit(fit.fixed, narrow)
        if abs(fit["tip"].value - anchor.value) <= _tolerance(anchor):
            note = (
                f"the slopes' priors were narrowed {narrowing} times to keep the tip "
                "on the edge. Unnarrowed they move it by "
                f"{free - fit['tip'].value:+.2f} mag, so the intervals and errors "
                "have been widened to span both fits"
            )
            widened = {n: _spanning(fit[n], loose[n]) for n in fit.parameters}
            details = {"tip_with_free_slopes": free}
            notes = [*fit.notes, note]
            fit = replace(fit, parameters=widened, notes=notes, details=details)
            return fit, narrow
    problems = [*fit.problems, note]
    return replace(fit, converged=False, usable=False, problems=problems), priors


def _described(
    fit: Fit, photometry: Photometry, frame: Frame, edge: Edge | None
) -> Fit:
    tip, (low, high) = fit["tip"].value, frame.window
    sobel = sobel_edge(photometry.mag, tip)
    reach = min(0.5, covered_range(photometry.mag)[1] - tip)
    notes = [*photometry.notes, *(edge.doubts if edge else ()), *fit.notes]
    if (below := int((frame.mag > tip).sum())) < _FEW_STARS:
        notes.append(f"only {below} stars lie below the tip; it may come out faint")
    if (goodness := fit.details["goodness"])["p_value"] < _BAD_FIT:
        notes.append(
            "the counts are not a broken power law (deviance {deviance:.0f} for "
            "{degrees} degrees of freedom), so take the bootstrap's "
            "interval where it is the wider".format(**goodness)
        )
    if abs(sobel - tip) > 0.15:
        notes.append(f"the Sobel edge, {sobel:.2f}, disagrees with the fitted tip")
    if edge and not fit["beta"].fixed and fit["beta"].value < LEAST_STEP:
        problems = [*fit.problems, "the counts have no step at the fitted tip"]
        fit = replace(fit, converged=False, usable=False, problems=problems)
    attrs = photometry.stars.attrs
    details = {
        "edge_significance": edge.significance if edge else None,
        "source": photometry.source,
        "window": [low, high],
        **photometry.settings,
        "artificial_stars": photometry.measured,
        "scatter_at_tip": float(photometry.response.at(tip)[2]),
        "contrast": contrast(photometry.mag, tip, reach),
        "sobel_edge": sobel,
        **{
            name: attrs[name]
            for name in ("bands", "simulated", "truth")
            if name in attrs
        },
    }
    return replace(fit, notes=notes, details=fit.details | details)


def _check_options(
    guess: float | None,
    window: float,
    fixed: Mapping[str, float],
    priors: Priors,
    bootstrap: int | None,
) -> None:
    if guess is not None and not math.isfinite(guess):
        raise InputError(f"guess = {guess} is not a magnitude")
    check_fixed(fixed, PARAMETERS)
    check_fixed({name: mean for name, (mean, _) in priors.items()}, PARAMETERS)
    for name, (_, width) in priors.items():
        if not 0 < width < math.inf:
            raise InputError(f"the prior on {name} needs a positive width")
    if not LEAST_DEPTH <= window <= 3:
        raise InputError(f"window = {window:g} is outside {LEAST_DEPTH} to 3 mag")
    if bootstrap and not 10 <= bootstrap <= MAX_BOOTSTRAP:
        raise InputError(f"bootstrap = {bootstrap} is outside 10 to {MAX_BOOTSTRAP:,}")
