"""One field's tip by the model of its diagram, or the reason why it has none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, expit, kl_div, softmax

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.errors import FitError, InputError
from firstrung.fitting.result import Estimate
from firstrung.stored import Stored
from firstrung.tip.galaxy.bands import PIVOT
from firstrung.tip.galaxy.counts import contrast, sobel_edge
from firstrung.tip.galaxy.curve import Curve
from firstrung.tip.galaxy.diagram import Diagram
from firstrung.tip.galaxy.model import NAMES, dimming, expected_stars
from firstrung.tip.galaxy.priors import expected_shape
from firstrung.tip.galaxy.scan import log_likelihood
from firstrung.tip.galaxy.search import Scan, close_scan, rescan, spliced, wide_scan
from firstrung.tip.galaxy.settings import GUESS_REACH, LEAST_DEPTH
from firstrung.tip.galaxy.shape import SHAPE, Priors, checked_shape
from firstrung.tip.galaxy.stars import Photometry
from firstrung.tip.result import Bootstrap, Deviance, GalaxyFit

# Fields of one galaxy differ by more than their noise: by depth, age and zero point,
# and because dust may also lie before the giants that seem undimmed. So this much, and
# this share of the giants' mean dimming, are added in quadrature to a field's error.
FIELD_SCATTER, DIMMING_SCATTER = 0.01, 0.1
# The middle of a soft edge lies about this share of the mean dimming below our tip.
_TO_MIDDLE = 0.5
_MOST_SCATTER = 0.35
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
    guess, dust = (
        settings.guess,
        (settings.extinction or 0.0, settings.reddening or 0.0),
    )
    result = FieldResult(
        photometry.source,
        dust=dust,
        simulated=bool(photometry.stars.attrs.get("simulated")),
    )
    try:
        shape = expected_shape(fixed, priors)
        wide = wide_scan(
            Diagram.of(photometry), shape, guess, named=bool(photometry.filters)
        )
    except FitError as error:
        return replace(result, reason=str(error))

    curve, centre, close = wide.curve, wide.best(guess), None
    if curve.shown[0] < centre.tip < curve.shown[1]:
        close = close_scan(wide, centre, settings.window)
        if abs(close.best(guess).tip - centre.tip) > 0.25:  # It has left the fine rows.
            close = close_scan(wide, close.best(guess), settings.window)
        curve = spliced(curve, close.curve)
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
    if (scatter := float(photometry.response.at(curve.peak)[2])) > _MOST_SCATTER:
        reason = f"has a scatter of {scatter:.2g} mag at the tip, too much to fit it"
        return replace(result, curve=None, reason=reason)
    if not result.reason and _giants_contrast(close, guess) < _LEAST_CONTRAST:
        return replace(
            result,
            curve=None,
            reason="shows no clear tip: the giants' counts have no step",
        )
    trials = photometry.response.mag
    if photometry.measured and not trials[0] < curve.peak < trials[-1] - LEAST_DEPTH:
        reason = (
            f"has a tip at {curve.peak:.2f}, but its artificial stars span only "
            f"{trials[0]:.2f} to {trials[-1]:.2f}"
        )
        return replace(result, curve=None, reason=reason)
    fit = replace(_fit(photometry, close, curve, fixed, priors), notes=notes)
    if bootstrap and not result.reason:
        fit = replace(fit, bootstrap=_bootstrap(close, fixed, bootstrap, seed))
    return replace(result, fit=fit, scatter=fit.field_scatter or FIELD_SCATTER)


def _giants_contrast(close: Scan, guess: float | None) -> float:
    """The model's giants per magnitude just below its tip, over those just above."""
    best, grid = close.best(guess), close.grid
    expected, slopes = expected_stars(grid.cells, best.tip, best.point)
    giants = np.cumsum(
        np.append(0, grid.by_row(expected * slopes[:, NAMES.index("level")]))
    )
    marks = np.clip(best.tip + np.array([-0.5, 0, 0.5]), grid.edges[0], grid.edges[-1])
    above, below = np.diff(np.interp(marks, grid.edges, giants)) / (
        np.diff(marks) + 1e-9
    )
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


def _fit(
    photometry: Photometry,
    close: Scan,
    curve: Curve,
    fixed: Mapping[str, float],
    priors: Priors,
) -> GalaxyFit:
    diagram, grid, settings = close.diagram, close.grid, photometry.settings
    best, weights = close.best(settings.guess), _weights(close, curve)
    points = np.array([trial.point for trial in close.trials])
    shares, lengths = (
        points[:, NAMES.index(name)] for name in ("dimmed_share", "dimming")
    )
    mean_dimming = float(weights @ (expit(shares) * np.exp(lengths)))
    scatter = math.hypot(FIELD_SCATTER, DIMMING_SCATTER * mean_dimming)
    tip = curve.blurred(scatter).estimate()
    shape, covariance = _shape(close, weights, fixed)
    covariance["tip"]["tip"] = (tip.error or 0) ** 2
    expected = expected_stars(grid.cells, best.tip, best.point)[0]

    giants_colour = giants_dimming = None
    if diagram.colour is not None:
        scaled = diagram.colour * PIVOT / diagram.pivot
        # The nearest twenty at least, for a sparse field.
        below = np.flatnonzero((diagram.mag > tip.value) & (scaled > 1) & (scaled < 3))
        near = below[: max(20, int((diagram.mag[below] < tip.value + 0.25).sum()))]
        if len(near):
            giants_colour = float(np.median(diagram.colour[near]))
            giants_dimming = dimming(
                giants_colour * PIVOT / diagram.pivot, weights @ points
            )
    attrs = photometry.stars.attrs
    # The median of a field that is refused may lie anywhere.
    centre = float(np.clip(tip.value, *curve.shown))
    reach = min(0.5, diagram.end - centre)
    return GalaxyFit(
        model="diagram",
        log_likelihood=log_likelihood(grid.stars, expected),
        converged=True,
        parameters={"tip": tip, **shape},
        covariance=covariance,
        n_stars=int(grid.stars.sum()),
        source=photometry.source,
        window=(float(grid.edges[0]), float(grid.edges[-1])),
        colour_range=settings.colour_range,
        extinction=settings.extinction or 0.0,
        reddening=settings.reddening or 0.0,
        priors={n: p for n, p in {**SLOPE_PRIORS, **priors}.items() if n not in fixed},
        artificial_stars=photometry.measured,
        goodness=_goodness(grid.by_row(grid.stars), grid.by_row(expected)),
        edge_significance=curve.significance(),
        scatter_at_tip=float(photometry.response.at(tip.value)[2]),
        contrast=contrast(photometry.mag, centre, reach),
        sobel_edge=sobel_edge(photometry.mag, centre),
        bands=photometry.bands,
        colour=None if diagram.colour is None else round(diagram.pivot, 3),
        giants_colour=giants_colour,
        giants_dimming=giants_dimming,
        statistical_error=curve.estimate().error,
        field_scatter=scatter,
        edge_error=_TO_MIDDLE * mean_dimming,
        dimmed_share=float(weights @ expit(shares)),
        rivals=curve.rivals(),
        simulated=bool(attrs.get("simulated")),
        truth=attrs.get("truth"),
    )


def _weights(close: Scan, curve: Curve) -> NDArray[np.float64]:
    """Each trial's share of the posterior."""
    tips = np.array([trial.tip for trial in close.trials])
    return softmax(
        np.interp(tips, curve.tips, curve.heights) + np.log(np.gradient(tips))
    )


def _shape(
    close: Scan, weights: NDArray, fixed: Mapping[str, float]
) -> tuple[dict[str, Estimate], dict[str, dict[str, float]]]:
    """α, β and γ, averaged over the trial tips, and their covariance with the tip."""
    at, values, within = [NAMES.index(name) for name in SHAPE], [], np.zeros((4, 4))
    for weight, trial in zip(weights, close.trials, strict=True):
        alpha, ln_beta, gamma = trial.point[at]
        values.append([trial.tip, alpha, math.exp(ln_beta), gamma])
        if weight > 1e-4:
            scales = np.array([1, math.exp(ln_beta), 1])
            spread = np.linalg.inv(trial.information)[np.ix_(at, at)]
            within[1:, 1:] += weight * spread * np.outer(scales, scales)
    names, means = ["tip", *SHAPE], (weights @ np.array(values)).tolist()
    total = within + np.cov(np.transpose(values), aweights=weights, ddof=0)
    errors = np.sqrt(np.diag(total)).tolist()
    estimates = {
        name: Estimate(fixed[name], fixed=True)
        if name in fixed
        else Estimate(mean, error, mean - error, mean + error)
        for name, mean, error in zip(names[1:], means[1:], errors[1:], strict=True)
    }
    free = {name: index for index, name in enumerate(names) if name not in fixed}
    return estimates, {
        a: {b: float(total[i, j]) for b, j in free.items()} for a, i in free.items()
    }


def _goodness(found: NDArray, expected: NDArray) -> Deviance:
    """Of the counts in magnitude. About six parameters are free to follow them."""
    deviance, degrees = 2 * float(kl_div(found, expected).sum()), max(len(found) - 6, 1)
    return Deviance(deviance, degrees, float(chdtrc(degrees, deviance)))


def _bootstrap(
    close: Scan, fixed: Mapping[str, float], count: int, seed: int
) -> Bootstrap:
    """The close scan, repeated on resampled stars."""
    rng, best, stars = np.random.default_rng(seed), close.best(), close.grid.stars
    tips, draws = best.tip + 0.02 * np.arange(-20, 21), []
    for _ in range(count):
        counts = rng.multinomial(stars.sum(), stars / stars.sum()).astype(float)
        again = rescan(
            replace(close, grid=replace(close.grid, stars=counts)), tips, best.point
        )
        shape = _shape(again, _weights(again, again.curve), fixed)[0]
        free = {name: shape[name].value for name in SHAPE if name not in fixed}
        draws.append({"tip": again.curve.estimate().value, **free})
    return Bootstrap.of(draws)
