"""One field's tip by the model of its diagram, or the reason why it has none."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.errors import FitError, InputError
from firstrung.stored import Stored
from firstrung.tip.galaxy.curve import Curve
from firstrung.tip.galaxy.diagram import Diagram
from firstrung.tip.galaxy.model import NAMES, expected_stars
from firstrung.tip.galaxy.priors import expected_shape
from firstrung.tip.galaxy.response import excess_scatter
from firstrung.tip.galaxy.result import GalaxyFit
from firstrung.tip.galaxy.search import Scan, close_scan, spliced, wide_scan
from firstrung.tip.galaxy.settings import GUESS_REACH, LEAST_DEPTH, FieldSettings
from firstrung.tip.galaxy.shape import Priors, checked_shape
from firstrung.tip.galaxy.stars import Photometry
from firstrung.tip.galaxy.summary import FIELD_SCATTER, bootstrap_of_scan, fit_of_scan

_LEAST_BETA = 0.05
# A tip is a step. With none, the half magnitude below has 1.4 times the giants above.
_LEAST_CONTRAST = 1.8


@dataclass(frozen=True)
class BestModel:
    """What it takes to draw the model: `point` is by `model.NAMES`.

    `pivot` is None if the model is of magnitudes alone.
    """

    tip: float
    point: dict[str, float]
    pivot: float | None
    middle: float
    window: tuple[float, float]


@dataclass(frozen=True)
class FieldResult:
    """A field's own tip is that of `fit`, unless there is a `reason` to refuse it.

    Even then its `curve` counts towards its galaxy's tip, once blurred by `scatter`.
    """

    source: str
    reason: str | None = None
    fit: GalaxyFit | None = None
    curve: Curve | None = None
    scatter: float = FIELD_SCATTER
    best: BestModel | None = None
    dust: tuple[float, float] | None = None
    simulated: bool = False


@dataclass(frozen=True)
class FieldResults(Stored):
    """The workflow's record of a galaxy's fields."""

    FORMAT = "firstrung-galaxy-fields"

    fields: list[FieldResult]


def measure_field(
    photometry: Photometry,
    *,
    fixed: Mapping[str, float] | None = None,
    priors: Priors = SLOPE_PRIORS,
    bootstrap: int | None = None,
    seed: int = 1,
) -> FieldResult:
    """The arguments are those of `fit_galaxy`. A refusal is returned, not raised."""
    fixed, priors = checked_shape(fixed, priors, bootstrap)
    if "tip" in fixed:
        raise InputError("the tip can be held only in the paper's fit")
    if fixed.get("beta", priors.get("beta", (1,))[0]) < _LEAST_BETA:
        raise InputError(f"with beta under {_LEAST_BETA} there is no tip to find")
    settings = photometry.settings
    guess = settings.guess
    dust = settings.extinction or 0.0, settings.reddening or 0.0
    result = FieldResult(photometry.source, dust=dust, simulated=photometry.simulated)
    shape, named = expected_shape(fixed, priors), bool(photometry.filters)
    try:
        wide = wide_scan(Diagram.of(photometry), shape, guess, named=named)
    except FitError as error:
        return replace(result, reason=str(error))

    close = _scan_closely(wide, settings)
    curve = spliced(wide.curve, close.curve) if close else wide.curve
    if "tip" in priors:
        pull = (np.array(curve.tips) - priors["tip"][0]) / priors["tip"][1]
        curve = Curve.of(curve.tips, curve.heights - pull**2 / 2, curve.shown)

    result = replace(result, curve=curve, best=_best_model(close or wide, guess))
    notes = list(photometry.notes)
    if wide.diagram.colour is None and "colour" in photometry.stars:
        notes.append(
            "the colours show no giant branch, so magnitudes alone were fitted"
        )
    if guess is not None:
        if reason := curve.contradiction(guess):
            return replace(result, reason=reason, best=_best_model(wide, None))
        if curve.probability(guess - GUESS_REACH, guess + GUESS_REACH) < 0.5:
            (median,) = curve.quantiles([0.5])
            notes.append(f"without the guess, the tip would be put near {median:.1f}")
        curve = curve.within(guess)
    result = replace(result, curve=curve, reason=curve.refusal())
    if close is None:
        return result
    if reason := _objection(photometry, close, curve, refused=bool(result.reason)):
        return replace(result, curve=None, reason=reason)
    fit = replace(fit_of_scan(photometry, close, curve, fixed, priors), notes=notes)
    if bootstrap and not result.reason:
        fit = replace(fit, bootstrap=bootstrap_of_scan(close, fixed, bootstrap, seed))
    return replace(result, fit=fit, scatter=fit.field_scatter or FIELD_SCATTER)


def _scan_closely(wide: Scan, settings: FieldSettings) -> Scan | None:
    """None if the best tip lies where the table cannot show one."""
    centre, (first, last) = wide.best(settings.guess), wide.curve.shown
    if not first < centre.tip < last:
        return None
    close = close_scan(wide, centre, settings.window)
    best = close.best(settings.guess)
    if abs(best.tip - centre.tip) > 0.25:  # It has left the fine rows.
        return close_scan(wide, best, settings.window)
    return close


def _objection(
    photometry: Photometry, close: Scan, curve: Curve, *, refused: bool
) -> str | None:
    """Why the curve must not even count towards its galaxy's tip; None if it may.

    A curve that is `refused` on its own claims no step, so it need not show one.
    """
    if reason := excess_scatter(photometry.response, curve.peak):
        return reason
    guess, trials = photometry.settings.guess, photometry.response.mag
    if not refused and _giants_contrast(close, guess) < _LEAST_CONTRAST:
        return "shows no clear tip: the giants' counts have no step"
    if photometry.measured and not trials[0] < curve.peak < trials[-1] - LEAST_DEPTH:
        return (
            f"has a tip at {curve.peak:.2f}, but its artificial stars span only "
            f"{trials[0]:.2f} to {trials[-1]:.2f}"
        )
    return None


def _giants_contrast(close: Scan, guess: float | None) -> float:
    """The model's giants per magnitude just below its tip, over those just above."""
    best, grid = close.best(guess), close.grid
    expected, slopes = expected_stars(grid.cells, best.tip, best.point)
    giants = grid.by_row(expected * slopes[:, NAMES.index("level")])
    marks = np.clip(best.tip + np.array([-0.5, 0, 0.5]), grid.edges[0], grid.edges[-1])
    brighter = np.interp(marks, grid.edges, np.cumsum(np.append(0, giants)))
    above, below = np.diff(brighter) / (np.diff(marks) + 1e-9)
    return float(below / (above + 1e-9))


def _best_model(found: Scan, guess: float | None) -> BestModel:
    best, edges = found.best(guess), found.grid.edges.tolist()
    point = dict(zip(NAMES, best.point.tolist(), strict=True))
    return BestModel(
        float(best.tip),
        point,
        None if found.diagram.colour is None else found.diagram.pivot,
        found.grid.cells.middle,
        (edges[0], edges[-1]),
    )
