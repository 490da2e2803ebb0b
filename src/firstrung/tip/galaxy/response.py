"""How photometry sees a star of given true magnitude: completeness, bias, scatter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize, nnls
from scipy.special import expit, xlogy

from firstrung.errors import InputError

# No real tip is sharper than this, and a sharper model has a spike at every star.
LEAST_SCATTER = 0.01
_MOST_SCATTER = 0.35
_STEP = 0.02
# Variance grows as these powers of ten a magnitude: none for a floor, 0.4 for the
# star's own photons, 0.8 for the sky's, and faster in a crowd.
_GROWTH = np.array([0.0, 0.2, 0.4, 0.6, 0.8, 1.2, 1.6])
_LEAST_BINS = 5
_LEAST_IN_BIN = 30


@dataclass(frozen=True)
class Response:
    """Tables over the true `mag`, constant beyond its ends.

    A star is found with probability `completeness`, at a Gaussian distance of mean
    `bias` and standard deviation `scatter` from its true magnitude.
    """

    mag: NDArray[np.float64]
    completeness: NDArray[np.float64]
    bias: NDArray[np.float64]
    scatter: NDArray[np.float64]

    def at(self, mag: ArrayLike) -> tuple[NDArray, NDArray, NDArray]:
        """Completeness, bias and scatter."""
        completeness, bias, scatter = (
            np.interp(np.asarray(mag, float), self.mag, table)
            for table in (self.completeness, self.bias, self.scatter)
        )
        return completeness, bias, np.maximum(scatter, LEAST_SCATTER)


def excess_scatter(response: Response, tip: float) -> str | None:
    """Why a tip at this magnitude is too blurred to fit; None if it is not."""
    if (scatter := float(response.at(tip)[2])) > _MOST_SCATTER:
        return f"has a scatter of {scatter:.2g} mag at the tip, too much to fit it"
    return None


def quoted_response(mag: NDArray, mag_error: NDArray) -> Response:
    """No loss and no bias; the scatter is a smooth curve through the quoted errors."""
    bins = _bins(mag, least=5)
    centres, errors = (
        np.array([np.median(values[rows]) for rows in bins])
        for values in (mag, mag_error)
    )

    def terms(mag: NDArray) -> NDArray:
        return 10 ** np.outer(mag - centres[-1], _GROWTH)

    weights = np.sqrt([min(len(rows), 100) for rows in bins])
    design = terms(centres) * (weights / errors**2)[:, None]
    # The terms span many powers of ten, and unscaled they stall the solver.
    sizes = np.linalg.norm(design, axis=0)
    mix = nnls(design / sizes, weights, maxiter=1000)[0] / sizes
    grid = np.arange(mag.min(), mag.max() + _STEP, _STEP)
    return Response(grid, np.ones_like(grid), 0 * grid, np.sqrt(terms(grid) @ mix))


def measured_response(mag_in: NDArray, mag_out: NDArray) -> Response:
    """From artificial stars. `mag_out` is NaN for one that was not recovered."""
    bins = _bins(mag_in, least=_LEAST_IN_BIN)
    counts = np.array([len(rows) for rows in bins])
    found = np.array([np.isfinite(mag_out[rows]).sum() for rows in bins])
    seen = np.flatnonzero(found >= _LEAST_IN_BIN / 2)
    if len(seen) < _LEAST_BINS:
        raise InputError(
            f"has too few recovered artificial stars ({found.sum()}); it takes some "
            "hundreds, spread over the window"
        )
    centres = np.array([mag_in[rows].mean() for rows in bins])
    grid = np.arange(mag_in.min(), mag_in.max() + _STEP, _STEP)
    share = (found + 0.5) / (counts + 1)
    odds = _smooth(centres, np.log(share / (1 - share)), counts, grid)

    offsets = mag_out - mag_in
    bias, scatter = np.transpose([_clipped_moments(offsets[bins[i]]) for i in seen])
    log_scatter = np.log(np.maximum(scatter, LEAST_SCATTER / 10))
    return Response(
        grid,
        1 / (1 + np.exp(-odds)),
        _smooth(centres[seen], bias, found[seen], grid),
        np.exp(_smooth(centres[seen], log_scatter, found[seen], grid)),
    )


def measured_loss(
    mag_in: NDArray, other_in: NDArray | None, found: NDArray
) -> list[tuple[float, float]]:
    """Where half of the artificial stars are lost, and over what width, in each band.

    The chance of being found is a constant times a logistic curve in each band. Without
    the magnitudes in the other band, `other_in`, there is one curve.
    """
    mags = np.column_stack([mag_in] if other_in is None else [mag_in, other_in])
    steps = np.round(mags / 0.1)
    # As one number, a star's cell sorts many times faster than as a row.
    keys = steps @ np.array([1, 1j])[: steps.shape[1]]
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    cells = steps[first]
    tried, kept = np.bincount(cell), np.bincount(cell, found)

    def cost(point: NDArray) -> float:
        limits, widths = point[1:].reshape(2, -1)
        chance = point[0] * expit((limits - 0.1 * cells) / widths).prod(axis=1) + 1e-6
        return -float(
            (xlogy(kept, chance) + xlogy(tried - kept, 1 - chance)).sum() / len(mags)
        )

    ends, bands = np.quantile(mags[found], 0.9, axis=0), mags.shape[1]
    bounds = [
        (0.05, 0.9999),
        *((end - 3, end + 3) for end in ends),
        *[(0.03, 1.5)] * bands,
    ]
    best = minimize(
        cost,
        [0.9, *ends, *[0.3] * bands],
        method="Nelder-Mead",
        options={"maxfev": 3000, "fatol": 1e-6, "xatol": 1e-3},
        bounds=bounds,
    ).x
    return [(limit, width) for limit, width in best[1:].reshape(2, -1).T.tolist()]


def _bins(mag: NDArray, least: int) -> list[NDArray[np.intp]]:
    """The rows in bins of 0.05 mag, each widened until it holds `least` stars."""
    order = np.argsort(mag)
    ordered, ends = mag[order], [0]
    while len(mag) - ends[-1] >= least:
        wide = np.searchsorted(ordered, ordered[ends[-1]] + 0.05)
        ends.append(max(int(wide), ends[-1] + least))
    return np.split(order, ends[1:-1])


def _clipped_moments(offsets: NDArray) -> tuple[float, float]:
    """Mean and standard deviation, without stars mistaken for a bright neighbour."""
    offsets = offsets[np.isfinite(offsets)]
    low, middle, high = np.quantile(offsets, [0.16, 0.5, 0.84])
    core = offsets[np.abs(offsets - middle) <= 2 * (high - low)]
    return core.mean(), core.std(ddof=1)


def _smooth(x: NDArray, y: NDArray, weights: NDArray, grid: NDArray) -> NDArray:
    """Local quadratic regression, over 0.2 mag or, if that is wider, two bins."""
    reach = np.interp(grid, x, np.maximum(0.2, 2 * np.gradient(x)))
    offsets = (x - np.clip(grid, x[0], x[-1])[:, None]) / reach[:, None]
    root = np.sqrt(weights) * np.exp(-0.25 * offsets**2)
    design = root[..., None] * offsets[..., None] ** np.arange(3)
    return np.einsum("gb,gb->g", np.linalg.pinv(design)[:, 0], root * y)
