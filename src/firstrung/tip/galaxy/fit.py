"""The fit of a galaxy's tip, from a table of stars to a distance."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.errors import FitError, InputError
from firstrung.fitting.parameters import checked_values
from firstrung.fitting.result import Estimate, Maximum
from firstrung.settings import without_unit
from firstrung.tip.galaxy.completeness import with_any_loss
from firstrung.tip.galaxy.edge import (
    LEAST_STEP,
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
from firstrung.tip.galaxy.settings import MAX_BOOTSTRAP, FieldSettings
from firstrung.tip.galaxy.stars import Photometry, prepare_photometry
from firstrung.tip.result import GalaxyFit

# How far free slopes may move the tip from where fixed ones put it, in mag.
EDGE_TOLERANCE = 0.04

_FEW_STARS = 100
_BAD_FIT, _GOOD_FIT = 0.001, 0.05


def fit_galaxy(
    table: Any,
    *,
    artificial_stars: Any = None,
    calibration: tuple[float, float] | None = None,
    **options: Any,
) -> GalaxyFit:
    """Fit tip, alpha, beta and gamma (Li et al. 2022, Eq. 7) to a galaxy's stars.

    Args:
        table: A path, frame, astropy table or dict with I or F814W and its error.
        artificial_stars: A table of `mag_in` and `mag_out` (empty if not recovered).
            It gives completeness, bias and scatter, in place of the quoted errors.
        calibration: The tip's absolute magnitude and its error, for the distance.

    Keyword Args:
        guess: The tip, to within 0.5 mag. Without it the whole table is searched.
        window: Stars within this many magnitudes of the tip are fitted.
        colour_range: Keep only the stars between these colours.
        extinction: Subtracted from every magnitude. The guess and the result are of
            the corrected magnitudes.
        reddening: Subtracted from every colour, before the cut.
        columns: The column to take for a quantity, as in `{"mag": "F814W"}`.
        fixed: Parameters to hold. The others are fitted.
        priors: Mean and standard deviation of Gaussian priors, by parameter.
        stay_on_edge: Narrow the priors if free slopes draw the tip off the edge, as
            they do on most real photometry. The intervals then span both fits.
        bootstrap: The number of resamplings. By default there are 100 if the model
            fits badly, and else none.
        seed: For the bootstrap.

    Raises:
        InputError: The table or an argument cannot be used.
        FitError: The stars show no edge that can be taken for the tip.
    """
    field = {name: options.pop(name, None) for name in FieldSettings.model_fields}
    field = {name: value for name, value in field.items() if value is not None}
    photometry = prepare_photometry(table, artificial_stars, **field)
    fit = fit_photometry(photometry, **options)
    return fit if calibration is None else fit.with_distance(*calibration)


def fit_photometry(
    photometry: Photometry,
    *,
    fixed: Mapping[str, float] | None = None,
    priors: Priors = SLOPE_PRIORS,
    stay_on_edge: bool = True,
    bootstrap: int | None = None,
    seed: int = 1,
) -> GalaxyFit:
    """`fit_galaxy` of stars that are already read, for several fits of one table."""
    if bootstrap and not 10 <= bootstrap <= MAX_BOOTSTRAP:
        raise InputError(f"bootstrap = {bootstrap} is outside 10 to {MAX_BOOTSTRAP:,}")
    settings, fixed = photometry.settings, checked_values(fixed or {}, PARAMETERS)
    guess, window = settings.guess, settings.window
    priors = {n: prior for n, prior in _checked(priors).items() if n not in fixed}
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

    best = loose = frame.fit(fixed, priors)
    narrowed: Priors = priors
    if edge and not SLOPE_PRIORS.keys() <= fixed.keys():
        scatter = float(photometry.response.at(centre)[2])
        if _is_off_the_edge(frame, loose, anchor, scatter):
            best, narrowed = _on_the_edge(frame, loose, anchor, priors, stay_on_edge)
    tip, goodness = best["tip"].value, frame.goodness(best)
    notes = [*photometry.notes, *(edge.doubts if edge else ()), *best.notes]
    reach = min(0.5, covered_range(photometry.mag)[1] - tip)
    fit = GalaxyFit(
        **vars(replace(best, notes=notes)),
        n_stars=len(frame.mag),
        source=photometry.source,
        window=frame.window,
        colour_range=settings.colour_range,
        extinction=settings.extinction,
        reddening=settings.reddening,
        priors=dict(narrowed),
        artificial_stars=photometry.measured,
        goodness=goodness,
        edge_significance=edge.significance if edge else None,
        scatter_at_tip=float(photometry.response.at(tip)[2]),
        contrast=contrast(photometry.mag, tip, reach),
        sobel_edge=sobel_edge(photometry.mag, tip),
        inferred_completeness=photometry.inferred_loss,
        tip_with_free_slopes=None if narrowed == priors else loose["tip"].value,
        bands=photometry.stars.attrs.get("bands"),
        simulated=bool(photometry.stars.attrs.get("simulated")),
        truth=photometry.stars.attrs.get("truth"),
    )
    if bootstrap is None and edge and goodness.p_value < _BAD_FIT:
        bootstrap = 100
    if bootstrap:
        resampled = bootstrap_intervals(frame, fit, narrowed, bootstrap, seed)
        fit = replace(fit, bootstrap=resampled)
    return _judged(fit, frame)


def _checked(priors: Priors) -> Priors:
    means = checked_values({n: mean for n, (mean, _) in priors.items()}, PARAMETERS)
    widths = {n: without_unit(priors[n][1], PARAMETERS[n].unit) for n in means}
    for name, width in widths.items():
        if not 0 < width < math.inf:
            raise InputError(f"the prior on {name} needs a positive width")
    return {name: (means[name], widths[name]) for name in means}


def _tolerance(anchor: Estimate) -> float:
    return max(EDGE_TOLERANCE, 2 * (anchor.half_width or 0))


def _is_off_the_edge(
    frame: Frame, fit: Maximum, anchor: Estimate, scatter: float
) -> bool:
    """Whether free slopes have moved the tip, and something speaks against them.

    Within the scatter a slope and a step look alike, so wrong fixed slopes misplace the
    tip by up to that much. Free ones are believed that far, if they fit the counts.
    """
    shift = abs(fit["tip"].value - anchor.value)
    if shift <= _tolerance(anchor):
        return False
    return shift > scatter or frame.goodness(fit).p_value < _GOOD_FIT


def _spanning(estimate: Estimate, other: Estimate) -> Estimate:
    """`estimate`, with an error and an interval that allow for `other`."""
    ends = [estimate.lower, estimate.upper, other.lower, other.value, other.upper]
    known = [estimate.value, *(end for end in ends if end is not None)]
    error = math.hypot(estimate.error or 0, other.value - estimate.value)
    return replace(estimate, error=error, lower=min(known), upper=max(known))


def _on_the_edge(
    frame: Frame, fit: Maximum, anchor: Estimate, priors: Priors, stay: bool
) -> tuple[Maximum, Priors]:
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
        return fit.with_note(note), priors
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
            return replace(fit, parameters=widened).with_note(note), narrow
    return fit.refused(note), priors


def _judged(fit: GalaxyFit, frame: Frame) -> GalaxyFit:
    """`fit`, with what speaks against it."""
    tip, goodness = fit["tip"], fit.goodness
    if (below := int((frame.mag > tip.value).sum())) < _FEW_STARS:
        fit = fit.with_note(
            f"only {below} stars lie below the tip; it may come out faint"
        )
    if goodness.p_value < _BAD_FIT:
        fit = fit.with_note(
            f"the counts are not a broken power law (deviance {goodness.deviance:.0f} "
            f"for {goodness.degrees} degrees of freedom), so take the bootstrap's "
            "interval where it is the wider"
        )
    if abs(fit.sobel_edge - tip.value) > 0.15:
        fit = fit.with_note(
            f"the Sobel edge, {fit.sobel_edge:.2f}, disagrees with the fitted tip"
        )
    if not tip.fixed and not fit["beta"].fixed and fit["beta"].value < LEAST_STEP:
        return fit.refused("the counts have no step at the fitted tip")
    # The bounds hold any giant branch. A shape at one is not of the stars, but of a
    # wrong completeness or scatter, which moves the tip too.
    return replace(fit, usable=fit.converged)
