"""The paper's recipe: one tip from fits with several β (Li et al. 2022, §3.3)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean

from scipy.special import chdtrc

from firstrung.errors import FitError
from firstrung.stored import Stored
from firstrung.tip.result import Fit


@dataclass(frozen=True)
class AdoptedTip(Stored):
    """The midpoint and half-range of the fits' tips, with their typical error."""

    FORMAT = "firstrung-adopted-tip"

    tip: float
    statistical: float
    systematic: float
    n_stars: int
    simulated: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def total(self) -> float:
        return math.hypot(self.statistical, self.systematic)


def adopt_tip(fits: Mapping[str, Fit]) -> AdoptedTip:
    """Combine named fits of one sample, the one with β free included.

    The statistical error is the mean Hessian error of the fits with β fixed. A fit that
    gave no tip is an error: to drop it would shrink the systematic error.
    """
    tips = [fit.require_usable(f"fit {n}")["tip"].value for n, fit in fits.items()]
    held = [fit for fit in fits.values() if fit["beta"].fixed] or fits.values()
    errors = [fit["tip"].error or fit["tip"].half_width for fit in held]
    if not errors or not all(errors):
        raise FitError("to adopt a tip takes at least one fit, each with an error")
    first = next(iter(fits.values()))
    return AdoptedTip(
        tip=(max(tips) + min(tips)) / 2,
        statistical=fmean(filter(None, errors)),
        systematic=(max(tips) - min(tips)) / 2,
        n_stars=first.n_stars,
        simulated=any(fit.simulated for fit in fits.values()),
        notes=[
            f"fit {n}: {text}" for n, texts in doubts(fits).items() for text in texts
        ],
    )


def doubts(fits: Mapping[str, Fit]) -> dict[str, list[str]]:
    """Each fit's problems, and whether a fit with more freedom rules it out."""
    freest = min(fits.values(), key=lambda fit: len(fit.fixed))

    def of(fit: Fit) -> list[str]:
        statistic, p_value = likelihood_ratio(fit, freest) or (0, 1)
        rejection = f"the giants reject its shape, by {statistic / 2:.0f} in ln L"
        return [*fit.problems, rejection] if p_value < 1e-3 else fit.problems

    return {name: of(fit) for name, fit in fits.items()}


def likelihood_ratio(narrow: Fit, wide: Fit) -> tuple[float, float] | None:
    """2Δ ln L and its p-value by Wilks's theorem; None unless `wide` holds `narrow`."""
    freed = len(narrow.fixed) - len(wide.fixed)
    if freed < 1 or not wide.fixed.items() <= narrow.fixed.items():
        return None
    statistic = max(0.0, 2 * (wide.log_likelihood - narrow.log_likelihood))
    return statistic, float(chdtrc(freed, statistic))
