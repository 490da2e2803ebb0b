"""Completeness inferred from the counts, where there are no artificial stars."""

from collections.abc import Mapping
from dataclasses import replace

from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from firstrung.tip.galaxy_edge import covered_range
from firstrung.tip.galaxy_likelihood import GalaxyLikelihood
from firstrung.tip.galaxy_stars import Photometry


def with_any_loss(photometry: Photometry, values: Mapping[str, float]) -> Photometry:
    """If the counts collapse within 1 mag of the tip, explain it by a logistic loss.

    The loss is fitted together with the tip and beta, from the tip in `values`. Its
    slopes must be assumed: a gentle loss looks like a shallow slope.
    """
    tip, collapse = values["tip"], covered_range(photometry.mag)[1]
    if photometry.measured or not tip < collapse < tip + 1:
        return photometry
    brightest, faintest = covered_range(photometry.mag, level=0.5)
    window = max(brightest, tip - 1), faintest
    mag = photometry.mag[(photometry.mag >= window[0]) & (photometry.mag < window[1])]
    complete = GalaxyLikelihood.of(mag, window, photometry.response)

    def depth(point: NDArray) -> float:
        tip, beta, half, softness = point
        likelihood = replace(complete, kept=expit((half - complete.nodes) / softness))
        return -likelihood({**values, "tip": tip, "beta": beta})[0] / len(mag)

    start = [tip, 0.5, faintest, 0.2]
    bounds = [(tip - 0.2, tip + 0.2), (0, 2.5), (tip, faintest + 3), (0.03, 0.6)]
    best = minimize(depth, start, method="SLSQP", bounds=bounds, tol=1e-3 / len(mag))
    return with_logistic_loss(photometry, *best.x[2:].tolist())


def with_logistic_loss(
    photometry: Photometry, half: float, softness: float
) -> Photometry:
    """Half the stars are lost at the magnitude `half`."""
    kept = expit((half - photometry.response.mag) / softness)
    note = (
        "stars are lost within a magnitude of the tip, so completeness was inferred "
        f"from the counts (50% at {half:.2f} mag); artificial stars would measure it"
    )
    return replace(
        photometry,
        response=replace(photometry.response, completeness=kept),
        notes=[*photometry.notes, note],
        settings=photometry.settings | {"inferred_completeness": [half, softness]},
    )
