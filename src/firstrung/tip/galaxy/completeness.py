"""Completeness inferred from the counts, where there are no artificial stars."""

from collections.abc import Mapping
from dataclasses import replace

from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from firstrung.tip.galaxy.counts import covered_range
from firstrung.tip.galaxy.likelihood import GalaxyLikelihood
from firstrung.tip.galaxy.stars import LEAST_STARS, Photometry

# In 2 ln L, for the loss's two parameters: one chance in a hundred.
_EVIDENT = 9.2
# A smaller loss at the window's end is left alone.
_NEGLIGIBLE = 0.1
# How far past the window the fall of the counts is followed, in mag.
_PAST_WINDOW = 1.0


def with_any_loss(
    photometry: Photometry, values: Mapping[str, float], half_width: float
) -> Photometry:
    """Add a logistic loss, if the counts need one within `half_width` of the tip.

    The loss is fitted together with the tip and beta, from the tip in `values`. Its
    slopes must be assumed, since a gentle loss looks like a shallow slope. So it must
    also beat a complete table of any faint slope, by the likelihood ratio.
    """
    tip = values["tip"]
    if photometry.measured or not tip < covered_range(photometry.mag)[1]:
        return photometry
    brightest, faintest = covered_range(photometry.mag, level=0.5)
    end = min(faintest, tip + half_width)
    window = max(brightest, tip - 1), min(faintest, end + _PAST_WINDOW)
    mag = photometry.mag[(photometry.mag >= window[0]) & (photometry.mag < window[1])]
    if len(mag) < LEAST_STARS:
        return photometry
    complete = GalaxyLikelihood.of(mag, window, photometry.response)

    def climb(**free: tuple[float, float, float]) -> tuple[float, dict[str, float]]:
        """The highest ln L and its place, from each parameter's start and bounds."""
        free |= {"tip": (tip, tip - 0.2, tip + 0.2), "beta": (0.5, 0, 2.5)}

        def cost(point: NDArray) -> float:
            trial = {**values, **dict(zip(free, point, strict=True))}
            likelihood = complete
            if "half" in free:
                kept = expit((trial["half"] - complete.nodes) / trial["softness"])
                likelihood = replace(complete, kept=kept)
            return -likelihood(trial)[0] / len(mag)

        start, bounds = [v[0] for v in free.values()], [v[1:] for v in free.values()]
        tolerance = 1e-3 / len(mag)
        best = minimize(cost, start, method="SLSQP", bounds=bounds, tol=tolerance)
        return -best.fun * len(mag), dict(zip(free, best.x.tolist(), strict=True))

    height, loss = climb(
        half=(window[1], tip, window[1] + 3), softness=(0.2, 0.03, 0.6)
    )
    if expit((end - loss["half"]) / loss["softness"]) < _NEGLIGIBLE:
        return photometry
    if 2 * (height - climb(alpha=(values["alpha"], 0, 1))[0]) < _EVIDENT:
        return photometry
    return with_logistic_loss(photometry, loss["half"], loss["softness"])


def with_logistic_loss(
    photometry: Photometry, half: float, softness: float
) -> Photometry:
    """Half the stars are lost at the magnitude `half`."""
    kept = expit((half - photometry.response.mag) / softness)
    note = (
        "stars are lost inside the window, so completeness was inferred "
        f"from the counts (50% at {half:.2f} mag); artificial stars would measure it"
    )
    return replace(
        photometry,
        response=replace(photometry.response, completeness=kept),
        notes=[*photometry.notes, note],
        inferred_loss=(half, softness),
    )
