"""From a field's close scan to its fit: the tip, the shape and their checks."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.fitting.result import Estimate
from firstrung.tip.galaxy.bands import PIVOT
from firstrung.tip.galaxy.counts import contrast, sobel_edge
from firstrung.tip.galaxy.curve import Curve
from firstrung.tip.galaxy.diagram import Diagram
from firstrung.tip.galaxy.model import NAMES, dimming, expected_stars
from firstrung.tip.galaxy.result import Bootstrap, Deviance, GalaxyFit
from firstrung.tip.galaxy.scan import log_likelihood
from firstrung.tip.galaxy.search import Scan, rescan
from firstrung.tip.galaxy.shape import SHAPE, Priors
from firstrung.tip.galaxy.stars import Photometry

# Fields of one galaxy differ by more than their noise: by depth, age and zero point,
# and because dust may also lie before the giants that seem undimmed. So this much, and
# this share of the giants' mean dimming, are added in quadrature to a field's error.
FIELD_SCATTER, DIMMING_SCATTER = 0.01, 0.1
# The middle of a soft edge lies about this share of the mean dimming below our tip.
_TO_MIDDLE = 0.5


def fit_of_scan(
    photometry: Photometry,
    close: Scan,
    curve: Curve,
    fixed: Mapping[str, float],
    priors: Priors,
) -> GalaxyFit:
    """The tip is the median of `curve`; the rest is averaged over the trial tips."""
    diagram, grid = close.diagram, close.grid
    best, weights = close.best(photometry.settings.guess), _weights(close, curve)
    points = np.array([trial.point for trial in close.trials])
    shares = expit(points[:, NAMES.index("dimmed_share")])
    lengths = np.exp(points[:, NAMES.index("dimming")])
    mean_dimming = float(weights @ (shares * lengths))
    scatter = math.hypot(FIELD_SCATTER, DIMMING_SCATTER * mean_dimming)
    tip = curve.blurred(scatter).estimate()
    shape, covariance = _shape(close, weights, fixed)
    covariance["tip"]["tip"] = (tip.error or 0) ** 2
    expected = expected_stars(grid.cells, best.tip, best.point)[0]
    giants_colour, giants_dimming = _giants_at_tip(diagram, tip.value, weights @ points)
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
        window=(float(grid.edges[0]), float(grid.edges[-1])),
        priors={n: p for n, p in {**SLOPE_PRIORS, **priors}.items() if n not in fixed},
        goodness=_goodness(grid.by_row(grid.stars), grid.by_row(expected)),
        edge_significance=curve.significance(),
        scatter_at_tip=float(photometry.response.at(tip.value)[2]),
        contrast=contrast(photometry.mag, centre, reach),
        sobel_edge=sobel_edge(photometry.mag, centre),
        colour=None if diagram.colour is None else round(diagram.pivot, 3),
        giants_colour=giants_colour,
        giants_dimming=giants_dimming,
        statistical_error=curve.estimate().error,
        field_scatter=scatter,
        edge_error=_TO_MIDDLE * mean_dimming,
        dimmed_share=float(weights @ shares),
        rivals=curve.rivals(),
        **photometry.description,
    )


def _giants_at_tip(
    diagram: Diagram, tip: float, point: NDArray
) -> tuple[float | None, float | None]:
    """The median colour of the giants just below the tip, and the dimming there."""
    if diagram.colour is None:
        return None, None
    scaled = diagram.colour * PIVOT / diagram.pivot
    below = np.flatnonzero((diagram.mag > tip) & (scaled > 1) & (scaled < 3))
    # The nearest twenty at least, for a sparse field.
    near = below[: max(20, int((diagram.mag[below] < tip + 0.25).sum()))]
    if not len(near):
        return None, None
    colour = float(np.median(diagram.colour[near]))
    return colour, dimming(colour * PIVOT / diagram.pivot, point)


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
    at = [NAMES.index(name) for name in SHAPE]
    values, within = [], np.zeros((4, 4))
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
    return Deviance.of(found, expected, max(len(found) - 6, 1))


def bootstrap_of_scan(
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
