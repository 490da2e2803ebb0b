"""The paper's fit: a broken power law in magnitude alone (Li et al. 2022, Eq. 7).

It gives the reference galaxies' β. The model of the diagram says where to look.
"""

from collections.abc import Mapping
from dataclasses import replace

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.errors import FitError
from firstrung.tip.galaxy.completeness import with_any_loss
from firstrung.tip.galaxy.counts import contrast, covered_range, sobel_edge
from firstrung.tip.galaxy.field import FieldResult
from firstrung.tip.galaxy.frame import Frame, bootstrap_intervals, frame_around
from firstrung.tip.galaxy.joint import combine
from firstrung.tip.galaxy.result import GalaxyFit
from firstrung.tip.galaxy.shape import Priors, checked_shape
from firstrung.tip.galaxy.stars import Photometry

_LEAST_STEP = 0.1  # dex
_FEW_STARS = 100
_BAD_FIT = 0.001


def fit_paper(
    photometry: Photometry,
    located: FieldResult | None,
    *,
    fixed: Mapping[str, float] | None = None,
    priors: Priors = SLOPE_PRIORS,
    bootstrap: int | None = None,
    seed: int = 1,
) -> GalaxyFit:
    """The fit about the tip that `measure_field` has `located`; None if it is held.

    The other arguments are those of `fit_galaxy`.
    """
    fixed, priors = checked_shape(fixed, priors, bootstrap)
    edge = combine([located]) if located else None
    try:
        photometry, centre = _centred(photometry, edge, fixed, priors)
        frame = frame_around(photometry, centre, photometry.settings.window)
    except FitError as error:
        raise FitError(f"{photometry.source}: {error}") from None

    best = frame.fit(fixed, priors)
    tip, goodness = best["tip"].value, frame.goodness(best)
    notes = [*photometry.notes, *best.notes]
    if edge and abs(tip - centre) > max(0.04, 2 * (best["tip"].half_width or 0)):
        notes.append(
            f"free slopes have drawn the tip {tip - centre:+.2f} mag off the edge, "
            f"which fixed ones put at {centre:.2f}"
        )
    fit = GalaxyFit(
        **vars(replace(best, notes=notes)),
        n_stars=len(frame.mag),
        window=frame.window,
        priors=dict(priors),
        goodness=goodness,
        edge_significance=edge.edge_significance if edge else None,
        scatter_at_tip=float(photometry.response.at(tip)[2]),
        contrast=contrast(
            photometry.mag, tip, min(0.5, covered_range(photometry.mag)[1] - tip)
        ),
        sobel_edge=sobel_edge(photometry.mag, tip),
        inferred_completeness=photometry.inferred_loss,
        **photometry.description,
    )
    if bootstrap is None and edge and goodness.p_value < _BAD_FIT:
        bootstrap = 100
    if bootstrap:
        fit = replace(
            fit, bootstrap=bootstrap_intervals(frame, fit, priors, bootstrap, seed)
        )
    return _judged(fit, frame)


def _centred(
    photometry: Photometry,
    edge: GalaxyFit | None,
    fixed: dict[str, float],
    priors: Priors,
) -> tuple[Photometry, float]:
    """The stars with any loss that their counts show, and the middle of the window."""
    guess, window = photometry.settings.guess, photometry.settings.window
    slopes = {
        name: fixed.get(name, priors.get(name, usual)[0])
        for name, usual in SLOPE_PRIORS.items()
    }
    if edge is None:
        centre = fixed["tip"] if guess is None else guess
        return with_any_loss(photometry, {"tip": centre, **slopes}, window), centre
    # Without colours the edge is fainter, for the red giants count too.
    centre = _edge_near(photometry, edge["tip"].value, slopes | fixed)
    photometry = with_any_loss(photometry, {"tip": centre, **slopes}, window)
    return photometry, _edge_near(photometry, centre, slopes | fixed)


def _edge_near(
    photometry: Photometry, centre: float, held: Mapping[str, float]
) -> float:
    frame = frame_around(photometry, centre, photometry.settings.window)
    return round(frame.fit(held, {}, intervals=[])["tip"].value, 2)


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
    if not tip.fixed and not fit["beta"].fixed and fit["beta"].value < _LEAST_STEP:
        return fit.refused("the counts have no step at the fitted tip")
    # The bounds hold any giant branch. A shape at one is not of the stars, but of a
    # wrong completeness or scatter, which moves the tip too.
    return replace(fit, usable=fit.converged)
