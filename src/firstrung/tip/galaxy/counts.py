"""What a galaxy's star counts show with no model: their range, contrast and edge."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

BIN = 0.02
_SOBEL_SMOOTHING = 0.1  # mag


def covered_range(mag: NDArray, level: float = 0.7) -> tuple[float, float]:
    """From the brightest stars to where the counts fall to `level` of their peak."""
    centres, counts = _histogram(mag)
    smooth = uniform_filter1d(counts, round(0.2 / BIN) + 1, mode="constant")
    faintest = centres[np.flatnonzero(smooth >= level * smooth.max())[-1]]
    first, second = np.partition(mag, 1)[:2]
    return float(2 * first - second), float(min(faintest, mag.max() - BIN))


def contrast(mag: NDArray, tip: float, reach: float = 0.5) -> float:
    """Stars within `reach` below the tip over those above it (Wu et al. 2023)."""
    above, below = np.histogram(mag, [tip - reach, tip, tip + reach])[0]
    return float(below / above) if above else np.inf


def sobel_response(mag: NDArray) -> tuple[NDArray, NDArray]:
    """Magnitudes, and the slope of the smoothed counts over its Poisson noise."""
    centres, counts = _histogram(mag, BIN / 2)
    smooth = gaussian_filter1d(counts, _SOBEL_SMOOTHING / (BIN / 2), mode="constant")
    return centres, np.gradient(smooth) / np.sqrt(np.maximum(smooth, 1e-3))


def sobel_edge(mag: NDArray, near: float) -> float:
    """The highest Sobel response within half a magnitude of `near`."""
    centres, response = sobel_response(mag)
    close = np.abs(centres - near) <= 0.5
    return float(centres[close][response[close].argmax()])


def _histogram(mag: NDArray, width: float = BIN) -> tuple[NDArray, NDArray]:
    # Magnitudes are often rounded to 0.001, and should not sit on a bin's boundary.
    index = np.floor(mag / width + 1e-6).astype(np.intp)
    first = index.min() - 1
    counts = np.append(np.bincount(index - first), 0).astype(float)
    return (first + 0.5 + np.arange(len(counts))) * width, counts
