"""A window around a galaxy's tip, and the paper's fits that can be made in it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.errors import FitError
from firstrung.fitting.maximum import maximise
from firstrung.fitting.newton import climb
from firstrung.fitting.parameters import GaussianPrior, Parameter
from firstrung.fitting.result import Maximum
from firstrung.fitting.surface import Surface
from firstrung.tip.galaxy.counts import covered_range
from firstrung.tip.galaxy.likelihood import GalaxyLikelihood
from firstrung.tip.galaxy.response import excess_scatter
from firstrung.tip.galaxy.result import Bootstrap, Deviance
from firstrung.tip.galaxy.shape import PARAMETERS, Priors
from firstrung.tip.galaxy.stars import LEAST_STARS, Photometry

_TIP_REACH = 0.5


@dataclass(frozen=True)
class Frame:
    """A window around a trial tip, its stars and their likelihood."""

    window: tuple[float, float]
    mag: NDArray[np.float64]
    likelihood: GalaxyLikelihood
    tip: Parameter
    trial_tips: list[float]

    def surface(self, fixed: Mapping[str, float], priors: Priors) -> Surface:
        means, widths = np.reshape(list(priors.values()), (-1, 2)).T
        prior = GaussianPrior(tuple(priors), means, np.diag(widths**2).tolist())
        parameters = PARAMETERS | {"tip": self.tip}
        for name, (mean, width) in priors.items():
            usual = parameters[name]
            parameters[name] = replace(usual, start=mean, scale=min(usual.scale, width))
        return Surface(self.likelihood, parameters, fixed, prior if priors else None)

    def fit(
        self, fixed: Mapping[str, float], priors: Priors, **options: Any
    ) -> Maximum:
        return maximise(self.surface(fixed, priors), "tip", self.trial_tips, **options)

    def stars_per_mag(self, mag: NDArray, values: Mapping[str, float]) -> NDArray:
        density = self.likelihood.density(values)
        return len(self.mag) * np.interp(mag, self.likelihood.observed, density)

    def binned(self, values: Mapping[str, float]) -> tuple[NDArray, NDArray, NDArray]:
        """The edges of equal bins, the stars in each, and the number expected."""
        low, high = self.window
        bins = max(6, round((high - low) / (0.05 if len(self.mag) > 1000 else 0.1)))
        edges, width = np.linspace(low, high, bins + 1, retstep=True)
        inner = edges[:-1, None] + width * (np.arange(20) + 0.5) / 20
        expected = width * self.stars_per_mag(inner, values).mean(axis=1)
        return edges, np.histogram(self.mag, edges)[0], expected

    def goodness(self, fit: Maximum) -> Deviance:
        _, found, expected = self.binned(fit.values)
        degrees = len(found) - 1 - (len(fit.parameters) - len(fit.fixed))
        return Deviance.of(found, expected, degrees)


def frame_around(photometry: Photometry, centre: float, half_width: float) -> Frame:
    """The window stops early where the table does, or its counts collapse."""
    brightest, faintest = covered_range(photometry.mag)
    low, high = max(centre - half_width, brightest), min(centre + half_width, faintest)
    if not low < centre < high:
        raise FitError(
            f"cannot be fitted around {centre:.2f} mag: its counts are usable from "
            f"{brightest:.2f} to {faintest:.2f}"
        )
    return frame_between(photometry, low, high, centre)


def frame_between(
    photometry: Photometry, low: float, high: float, centre: float
) -> Frame:
    mag = photometry.mag[(photometry.mag >= low) & (photometry.mag < high)]
    if len(mag) < LEAST_STARS:
        raise FitError(
            f"has {len(mag)} stars from {low:.2f} to {high:.2f} mag, and a fit needs "
            f"at least {LEAST_STARS}"
        )
    response = photometry.response
    if (
        photometry.measured
        and not response.mag[0] - 0.5 < low < high < response.mag[-1]
    ):
        raise FitError(
            f"is fitted from {low:.2f} to {high:.2f} mag, but its artificial stars "
            f"span only {response.mag[0]:.2f} to {response.mag[-1]:.2f}"
        )
    if reason := excess_scatter(response, centre):
        raise FitError(reason)
    first = centre - min(_TIP_REACH, 0.8 * (centre - low))
    last = centre + min(_TIP_REACH, 0.8 * (high - centre))
    # The likelihood can have a peak in every scatter's width.
    step = float(np.clip(response.at(centre)[2], 0.02, 0.05))
    trials = centre + step * np.arange(-round(0.25 / step), round(0.25 / step) + 1)
    return Frame(
        (low, high),
        mag,
        GalaxyLikelihood.of(mag, (low, high), response),
        replace(PARAMETERS["tip"], start=centre, low=first, high=last),
        trials[(trials > first) & (trials < last)].tolist(),
    )


def bootstrap_intervals(
    frame: Frame, fit: Maximum, priors: Priors, count: int, seed: int
) -> Bootstrap:
    """Each free parameter's scatter and 68% interval over resampled stars."""
    rng = np.random.default_rng(seed)
    # Grouped to a tenth of the least scatter, so the cost does not grow with the stars.
    found, edges = np.histogram(
        frame.mag, round(1000 * np.ptp(frame.window)), frame.window
    )
    mag = (edges[1:] + edges[:-1])[found > 0] / 2
    shares = found[found > 0] / found.sum()
    draws = []
    for _ in range(count):
        likelihood = frame.likelihood.with_stars(
            mag, rng.multinomial(found.sum(), shares)
        )
        surface = replace(frame, likelihood=likelihood).surface(fit.fixed, priors)
        # Resampling may raise another peak above the first.
        tips = [fit["tip"].value, *frame.trial_tips]
        best = max(tips, key=lambda tip: likelihood(fit.values | {"tip": tip})[0])
        start = surface.position(fit.values | {"tip": best})
        values = surface.values(climb(surface, start, tolerance=1e-4).position)
        draws.append({name: values[name] for name in surface.names})
    return Bootstrap.of(draws)
