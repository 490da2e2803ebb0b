"""Goodness of fit in observed space, against mocks drawn from the fitted model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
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
from firstrung.tip.field.result import REJECTED, FieldFit
from firstrung.tip.populations.mocks import PopulationsMocks

MIN_MOCKS = 30
_BINS, _PAIR_BINS = 16, 5
_PAIRED = ("mag", "parallax", "colour", "longitude")
# Beside each pair of those, the two in which the tip shows best.
_PAIRS = (
    *combinations(_PAIRED, 2),
    ("mag", "absolute_mag"),
    ("colour", "absolute_mag"),
)


@dataclass(frozen=True)
class Goodness:
    """Binned residuals, and p-values for each quantity and for "all".

    `bins` has quantity, low, high, observed, expected, scatter, residual (in units of
    the scatter) and the quantity's p_value, which is never below 1 / (mocks + 1). The
    model takes directions as given, so the bins of sin_b and longitude count only the
    stars with a parallax below the median: they test how depth changes over the sky.
    The populations are also tested in pairs, such as "mag × colour", whose cells are
    numbered row by row.
    """

    bins: pd.DataFrame
    p_values: dict[str, float]
    mocks: int

    @property
    def rejected(self) -> bool:
        """At the 1% level; or, with too few mocks for that, worse than all of them."""
        return self.p_values["all"] <= max(REJECTED, 1 / (self.mocks + 1))


def goodness_of_fit(
    giants: Any, fit: FieldFit, *, mocks: int = 200, seed: int = 0
) -> Goodness:
    """Rank the sample's χ² among those of mocks with its errors and latitudes.

    The model was fitted to the sample, which shrinks the sample's residuals. A refit
    would move a mock's counts in proportion to its score; that part is regressed out.
    That uses up a mock a free parameter, so at least four a parameter are drawn.
    """
    if mocks < MIN_MOCKS:
        raise InputError(f"goodness of fit takes at least {MIN_MOCKS} mocks")
    mocks = max(mocks, 4 * (len(fit.values) - len(fit.fixed)))
    giants = as_giants(giants, fit)
    median = giants.stars["parallax"].median()
    edges, draw = _edges(giants), _drawer(giants, fit)
    pairs = {
        f"{a} × {b}": {n: _coarser(edges[n]) for n in (a, b)}
        for a, b in (_PAIRS if giants.limits else ())
    }

    def count(sample: Giants) -> NDArray:
        stars = {name: np.asarray(sample.stars.get(name)) for name in edges}
        stars["absolute_mag"] = sample.absolute_mag
        farther = stars["parallax"] < median
        alone = stars | {
            n: stars[n][farther] for n in ("sin_b", "longitude") if n in edges
        }
        counts = [np.histogram(alone[name], edges[name])[0] for name in edges]
        for pair in pairs.values():
            cells = np.histogramdd([stars[name] for name in pair], list(pair.values()))
            counts.append(cells[0].ravel())
        return np.concatenate(counts).astype(int)

    def mock(index: int) -> tuple[NDArray, NDArray]:
        sample = replace(giants, stars=draw(np.random.default_rng([seed, index])))
        surface = surface_of(sample, fit)
        return count(sample), surface.at(surface.start).slope

    counts, scores = map(np.array, zip(*thread_map(mock, range(mocks)), strict=True))
    observed = count(giants)
    expected, residuals = _regress(counts, scores)
    residuals = np.vstack([observed - expected, residuals])
    # One scale for the sample and the mocks alike keeps their ranks fair.
    squares = (residuals / np.maximum(residuals.std(axis=0), 1.0)) ** 2
    scatter = np.maximum(residuals[1:].std(axis=0), 1.0)

    cells = edges | dict.fromkeys(pairs, np.arange(_PAIR_BINS**2 + 1))
    bins = pd.concat(
        pd.DataFrame({"quantity": name, "low": edge[:-1], "high": edge[1:]})
        for name, edge in cells.items()
    ).assign(observed=observed, expected=expected, scatter=scatter)
    bins["residual"] = residuals[0] / scatter
    totals = {name: squares[:, bins["quantity"] == name].sum(axis=1) for name in cells}
    totals["all"] = squares.sum(axis=1)
    p_values = {name: float((chi >= chi[0]).mean()) for name, chi in totals.items()}
    bins["p_value"] = bins["quantity"].map(p_values)
    return Goodness(bins.reset_index(drop=True), p_values, mocks)


def _regress(counts: NDArray, scores: NDArray) -> tuple[NDArray, NDArray]:
    """The mean counts, and each mock's departure that its score does not explain.

    They are scaled for the noise that the regression took up, of which the sample's
    departure from the mean has lost none.
    """
    centred = scores - scores.mean(axis=0)
    basis = np.linalg.qr(np.column_stack([np.ones(len(counts)), centred]))[0]
    leverage = (basis**2).sum(axis=1, keepdims=True)
    residuals = (counts - basis @ (basis.T @ counts)) * np.sqrt(
        (1 + 1 / len(counts)) / (1 - leverage)
    )
    return counts.mean(axis=0), residuals


def _drawer(
    giants: Giants, fit: FieldFit
) -> Callable[[np.random.Generator], pd.DataFrame]:
    if giants.limits:
        return PopulationsMocks(giants, fit.values).draw
    model: dict[str, Any] = {"selection": giants.selection, "density": fit.density}
    return lambda rng: redraw_giants(giants.stars, fit.values, **model, seed=rng)


def _coarser(edges: NDArray) -> NDArray:
    places = np.linspace(0, len(edges) - 1, _PAIR_BINS + 1)
    return np.interp(places, np.arange(len(edges)), edges)


def _edges(giants: Giants) -> dict[str, NDArray]:
    """Bins that cover the selection, and so do not depend on the stars' own values."""
    bright, faint = giants.selection.mag_range
    least, most = nominal_parallax([faint, bright], giants.selection.abs_range)
    sin_b = giants.stars["sin_b"]
    edges = {
        "mag": np.linspace(bright, faint, _BINS + 1),
        "parallax": np.geomspace(least, most, _BINS + 1),
        "sin_b": np.linspace(sin_b.min(), sin_b.max() + 1e-9, _BINS // 2 + 1),
        "absolute_mag": np.linspace(*giants.selection.abs_range, _BINS + 1),
    }
    if giants.limits:
        # A limit that no star comes near would leave most bins empty.
        extremes = giants.stars["colour"].quantile([0.002, 0.998])
        colours = extremes + np.array([-0.1, 0.1])
        bluest, reddest = colours.clip(*giants.limits.colour_range)
        edges["colour"] = np.linspace(bluest, reddest, _BINS + 1)
        edges["longitude"] = np.linspace(0, 360, 13)
    return edges
