"""Goodness of fit in observed space, against mocks drawn from the fitted model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.branch.mock_giants import redraw_giants
from firstrung.errors import InputError
from firstrung.numerics.threads import thread_map
from firstrung.sample.nominal import nominal_parallax
from firstrung.tip.field.fit import surface_of
from firstrung.tip.field.giants import Giants, as_giants
from firstrung.tip.result import FieldFit

MIN_MOCKS = 30
_BINS = 16


@dataclass(frozen=True)
class Goodness:
    """Binned residuals, and p-values for each quantity and for "all".

    `bins` has quantity, low, high, observed, expected, scatter, residual (in units of
    the scatter) and the quantity's p_value, which is never below 1 / (mocks + 1). The
    model takes latitudes as given, so the bins of sin_b count only the stars with a
    parallax below the median: they test how depth changes with height.
    """

    bins: pd.DataFrame
    p_values: dict[str, float]
    mocks: int

    @property
    def rejected(self) -> bool:
        """At the 1% level; or, with too few mocks for that, worse than all of them."""
        return self.p_values["all"] <= max(0.01, 1 / (self.mocks + 1))


def goodness_of_fit(
    giants: Any, fit: FieldFit, *, mocks: int = 200, seed: int = 0
) -> Goodness:
    """Rank the sample's χ² among those of mocks with its errors and latitudes.

    The model was fitted to the sample, which shrinks the sample's residuals. A refit
    would move a mock's counts in proportion to its score; that part is regressed out.
    """
    if mocks < MIN_MOCKS:
        raise InputError(f"goodness of fit takes at least {MIN_MOCKS} mocks")
    giants = as_giants(giants, fit)
    edges = _edges(giants)
    median = giants.stars["parallax"].median()

    def count(sample: Giants) -> NDArray:
        quantities = _quantities(sample, median)
        return np.concatenate([np.histogram(quantities[n], edges[n])[0] for n in edges])

    def mock(index: int) -> tuple[NDArray, NDArray]:
        stars = redraw_giants(
            giants.stars,
            fit.values,
            selection=giants.selection,
            density=fit.density,
            seed=np.random.default_rng([seed, index]),
        )
        sample = replace(giants, stars=stars)
        surface = surface_of(sample, fit)
        return count(sample), surface.at(surface.start).slope

    counts, scores = map(np.array, zip(*thread_map(mock, range(mocks)), strict=True))
    observed = count(giants)
    expected, residuals = _regress(counts, scores)
    residuals = np.vstack([observed - expected, residuals])
    # One scale for the sample and the mocks alike keeps their ranks fair.
    squares = (residuals / np.maximum(residuals.std(axis=0), 1.0)) ** 2
    scatter = np.maximum(residuals[1:].std(axis=0), 1.0)

    bins = pd.concat(
        pd.DataFrame({"quantity": name, "low": edge[:-1], "high": edge[1:]})
        for name, edge in edges.items()
    ).assign(observed=observed, expected=expected, scatter=scatter)
    bins["residual"] = residuals[0] / scatter
    totals = {name: squares[:, bins["quantity"] == name].sum(axis=1) for name in edges}
    totals["all"] = squares.sum(axis=1)
    p_values = {name: float((chi >= chi[0]).mean()) for name, chi in totals.items()}
    bins["p_value"] = bins["quantity"].map(p_values)
    return Goodness(bins.reset_index(drop=True), p_values, mocks)


def _regress(counts: NDArray, scores: NDArray) -> tuple[NDArray, NDArray]:
    """The mean counts, and each mock's departure that its score does not explain.

    These are leave-one-out residuals: the sample has no part in the regression either.
    """
    centred = scores - scores.mean(axis=0)
    basis = np.linalg.qr(np.column_stack([np.ones(len(counts)), centred]))[0]
    leverage = (basis**2).sum(axis=1, keepdims=True)
    residuals = (counts - basis @ (basis.T @ counts)) / (1 - leverage)
    return counts.mean(axis=0), residuals


def _quantities(giants: Giants, median_parallax: float) -> dict[str, NDArray]:
    parallax = giants.stars["parallax"].to_numpy()
    return {
        "mag": giants.stars["mag"].to_numpy(),
        "parallax": parallax,
        "sin_b": giants.stars["sin_b"].to_numpy()[parallax < median_parallax],
        "absolute_mag": giants.absolute_mag,
    }


def _edges(giants: Giants) -> dict[str, NDArray]:
    """Bins that cover the selection, and so do not depend on the stars' own values."""
    bright, faint = giants.selection.mag_range
    least, most = nominal_parallax([faint, bright], giants.selection.abs_range)
    sin_b = giants.stars["sin_b"]
    return {
        "mag": np.linspace(bright, faint, _BINS + 1),
        "parallax": np.geomspace(least, most, _BINS + 1),
        "sin_b": np.linspace(sin_b.min(), sin_b.max() + 1e-9, _BINS // 2 + 1),
        "absolute_mag": np.linspace(*giants.selection.abs_range, _BINS + 1),
    }


def with_goodness(fit: FieldFit, goodness: Goodness) -> FieldFit:
    """`fit`, with the p-values, and with the verdict in its notes."""
    verdict = "does not fit" if goodness.rejected else "fits"
    note = (
        f"the model {verdict} the observed distributions: p = "
        f"{goodness.p_values['all']:.3f}, from {goodness.mocks} mocks"
    )
    return replace(fit.with_note(note), goodness_of_fit=goodness.p_values)
