"""Finding the edge in a galaxy's star counts, with no model of the photometry."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d
from scipy.special import xlogy

from firstrung.branch.typical import SLOPE
from firstrung.errors import FitError
from firstrung.tip.galaxy.settings import LEAST_DEPTH

BIN = 0.02
LEAST_STEP = 0.1  # dex
GUESS_REACH = 0.5
# In standard deviations. A search of the whole table has many chances to be fooled.
SIGNIFICANT, SIGNIFICANT_NEAR_GUESS = 4.5, 2.5

_HALF_WIDTH = 0.6
_SLOPES = np.linspace(0.0, 1.2, 25)
_SLOPE_SPREAD = 0.1
# The red clump and the horizontal branch lie 3 to 4.5 mag below the tip.
_CLUMP_BELOW_TIP = (2.7, 4.8)
# The asymptotic giants set in between these distances above the tip, with a step of
# their own. A closer pair of steps may as well be the tip and its shoulder.
_LEAST_ONSET, _ONSET_ABOVE_TIP = 0.4, 1.5
# A fainter step is a rival with this many standard deviations, and this share of the
# brighter one's. The share keeps the ripples of a rich field from being rivals.
_RIVAL, _RIVAL_SHARE = 2.0, 1 / 3
# Below its tip's shoulder, no red giant branch is steeper than this, in dex a mag.
_SHOULDER, _STEEPEST_BRANCH = 0.2, 0.5


@dataclass(frozen=True)
class Edge:
    """A rise in the counts at `mag`; `significance` is in standard deviations."""

    mag: float
    significance: float
    doubts: tuple[str, ...] = ()


def covered_range(mag: NDArray, level: float = 0.7) -> tuple[float, float]:
    """From the brightest stars to where the counts fall to `level` of their peak."""
    centres, counts = _histogram(mag)
    smooth = uniform_filter1d(counts, round(0.2 / BIN) + 1, mode="constant")
    faintest = centres[np.flatnonzero(smooth >= level * smooth.max())[-1]]
    first, second = np.partition(mag, 1)[:2]
    return float(2 * first - second), float(min(faintest, mag.max() - BIN))


def find_edge(mag: NDArray, guess: float | None = None) -> Edge:
    """The tip of the red giant branch, to about 0.1 mag.

    It is the most significant step in the counts: near `guess`, or else anywhere but
    at a bump (red clump, horizontal branch) or the onset of the asymptotic giants.
    """
    centres, counts = _histogram(mag)
    brightest, faintest = covered_range(mag)
    trials = centres - BIN / 2
    usable = (centres > brightest) & (centres < faintest)
    significance, step = _steps(counts, usable, _HALF_WIDTH)
    # With many stars, a mere bend passes for a step; but not when seen from close by.
    sharp = _steps(counts, usable, _HALF_WIDTH / 2)[1] > 10 ** (LEAST_STEP / 2)
    significance *= (step > 10**LEAST_STEP) & sharp
    peaks = significance == maximum_filter1d(significance, round(0.5 / BIN) + 1)
    peaks &= (trials > brightest + LEAST_DEPTH) & (significance >= _RIVAL)
    order = sorted(np.flatnonzero(peaks), key=lambda index: -significance[index])
    steps = [Edge(float(trials[index]), float(significance[index])) for index in order]
    edges = [
        edge
        for edge in steps
        if edge.mag < faintest - LEAST_DEPTH
        and edge.significance >= SIGNIFICANT_NEAR_GUESS
    ]
    extent = f"the counts are usable from {brightest:.2f} to {faintest:.2f} mag"

    bumps = [edge for edge in edges if _is_bump(edge, centres, counts)]

    def doubt(edge: Edge) -> str | None:
        return _fainter_rise(edge, steps, centres[usable], counts[usable])

    def search() -> Edge:
        best = _best_edge(edges, bumps, extent)
        rival = _rival(best, steps)
        clear = max(SIGNIFICANT, best.significance / 2)
        if (
            rival in edges
            and rival not in bumps
            and rival.significance >= clear
            and rival.mag - best.mag > _LEAST_ONSET
        ):
            passed = f"the step at {best.mag:.1f} was taken for the asymptotic giants"
            best = replace(rival, doubts=(passed,))
        if reason := doubt(best):
            raise FitError(f"shows no clear tip: {reason}; choose with --guess")
        if faintest - best.mag < _ONSET_ABOVE_TIP and not best.doubts:
            shallow = (
                f"the counts end {faintest - best.mag:.1f} mag below this edge; if the "
                "table stops short of the tip, it is the asymptotic giants' onset"
            )
            best = replace(best, doubts=(shallow,))
        return best

    if guess is None:
        return search()

    near = next((e for e in edges if abs(e.mag - guess) <= GUESS_REACH), None)
    try:
        best = search()
    except FitError:
        best = None
    elsewhere = best is not None and (near is None or best.mag != near.mag)
    clearest = f"the clearest edge is at {best.mag:.1f}" if best else extent
    if near is None or (elsewhere and near.significance < SIGNIFICANT):
        raise FitError(
            f"shows no edge within {GUESS_REACH} mag of the guess, {guess:g}; "
            f"{clearest}"
        )
    doubts = [clearest] if elsewhere else []
    if reason := doubt(near):
        doubts.append(reason)
    if near in bumps:
        doubts.append("the counts dip below this edge, as they do below a red clump")
    if near.significance < SIGNIFICANT:
        doubts.append(f"the edge has only {near.significance:.1f}σ")
    return replace(near, doubts=tuple(doubts))


def contrast(mag: NDArray, tip: float, reach: float = 0.5) -> float:
    """Stars within `reach` below the tip over those above it (Wu et al. 2023)."""
    above, below = np.histogram(mag, [tip - reach, tip, tip + reach])[0]
    return float(below / above) if above else np.inf


def sobel_response(mag: NDArray, smoothing: float = 0.1) -> tuple[NDArray, NDArray]:
    """Magnitudes, and the slope of the smoothed counts over its Poisson noise."""
    centres, counts = _histogram(mag, BIN / 2)
    smooth = gaussian_filter1d(counts, smoothing / (BIN / 2), mode="constant")
    return centres, np.gradient(smooth) / np.sqrt(np.maximum(smooth, 1e-3))


def sobel_edge(mag: NDArray, near: float, smoothing: float = 0.1) -> float:
    """The highest Sobel response within half a magnitude of `near`."""
    centres, response = sobel_response(mag, smoothing)
    close = np.abs(centres - near) <= GUESS_REACH
    return float(centres[close][response[close].argmax()])


def _best_edge(edges: list[Edge], bumps: list[Edge], extent: str) -> Edge:
    clumps = [edge for edge in bumps if edge.significance >= SIGNIFICANT]
    edges = [edge for edge in edges if edge not in bumps]
    # Nothing fainter than a clump's bright side is a tip, unless the "clump" was the
    # asymptotic giants, which lie within a magnitude or so of it.
    edges = [e for e in edges if all(e.mag < clump.mag + 1.5 for clump in clumps)]
    if not edges or edges[0].significance < SIGNIFICANT:
        raise FitError(_no_clear_edge(edges, clumps, extent))
    best, (near, far) = edges[0], _CLUMP_BELOW_TIP
    for edge in edges[1:]:
        if near < best.mag - edge.mag < far and edge.significance >= 3.5:
            raise FitError(
                f"has edges at {edge.mag:.1f} and {best.mag:.1f} mag, and the fainter "
                "may be the red clump; choose with --guess"
            )
    return best


def _rival(edge: Edge, steps: list[Edge]) -> Edge | None:
    """The best of `steps` that would make `edge` the asymptotic giants' onset."""
    least = _RIVAL_SHARE * edge.significance
    fainter = (s for s in steps if 0 < s.mag - edge.mag <= _ONSET_ABOVE_TIP)
    return next((step for step in fainter if step.significance >= least), None)


def _fainter_rise(
    edge: Edge, steps: list[Edge], centres: NDArray, counts: NDArray
) -> str | None:
    """Why the tip may lie below `edge`: another step, or counts that climb too fast."""
    onset = f"the step at {edge.mag:.1f} may be where the asymptotic giants set in"
    if rival := _rival(edge, steps):
        return f"{onset}, for another ({rival.significance:.1f}σ) is at {rival.mag:.1f}"
    below = (centres > edge.mag + _SHOULDER) & (centres < edge.mag + _ONSET_ABOVE_TIP)
    mag, stars = centres[below], counts[below]
    if len(mag) < 2 or not stars.any():
        return None
    # A power law's slope shows in its stars' mean magnitude (the score test).
    steepest = 10 ** (_STEEPEST_BRANCH * (mag - edge.mag))
    offset = mag - np.average(mag, weights=steepest)
    noise = np.sqrt(stars.sum() * np.average(offset**2, weights=steepest))
    if stars @ offset > noise:
        return f"{onset}, for the counts rise too fast from there to {mag[-1]:.1f}"
    return None


def _histogram(mag: NDArray, width: float = BIN) -> tuple[NDArray, NDArray]:
    # Magnitudes are often rounded to 0.001, and should not sit on a bin's boundary.
    index = np.floor(mag / width + 1e-6).astype(np.intp)
    first = index.min() - 1
    counts = np.append(np.bincount(index - first), 0).astype(float)
    return (first + 0.5 + np.arange(len(counts))) * width, counts


def _steps(counts: NDArray, usable: NDArray, reach: float) -> tuple[NDArray, NDArray]:
    """The significance and the factor of a step at the bright side of each bin.

    Within `reach`, a broken power law is set against an unbroken one. Each has one
    free slope, so a steep but smooth rise is no step. The Poisson likelihood is at its
    maximum over the amplitudes, which is closed-form.
    """
    half = round(reach / BIN)
    x = (np.arange(-half, half) + 0.5) * BIN * np.log(10)
    stars, exposure = (
        np.lib.stride_tricks.sliding_window_view(np.pad(v, (half, half - 1)), 2 * half)
        for v in (counts * usable, usable.astype(float))
    )
    shapes = np.exp(np.outer(x, _SLOPES))
    sides = (slice(0, half), slice(half, None))
    above, below = (stars[:, side].sum(axis=1, keepdims=True) for side in sides)
    room_above, room_below = (exposure[:, s] @ shapes[s] + 1e-9 for s in sides)
    common = np.outer(stars @ x, _SLOPES)
    common -= 0.5 * ((_SLOPES - SLOPE) / _SLOPE_SPREAD) ** 2
    smooth = common + xlogy(above + below, (above + below) / (room_above + room_below))
    broken = (
        common + xlogy(above, above / room_above) + xlogy(below, below / room_below)
    )
    factors = below / room_below * room_above / (above + 1e-9)
    factor = factors[np.arange(len(counts)), broken.argmax(axis=1)]
    gain = np.maximum(broken.max(axis=1) - smooth.max(axis=1), 0)
    return np.sqrt(2 * gain), factor


def _is_bump(edge: Edge, centres: NDArray, counts: NDArray) -> bool:
    """Whether the counts fall after this edge and then rise again.

    Below a tip they only rise, until incompleteness makes them only fall.
    """
    after = counts[centres > edge.mag]
    sums = np.convolve(after, np.ones(round(0.3 / BIN)), mode="valid")
    crest = np.maximum.accumulate(sums)
    recovery = np.maximum.accumulate(sums[::-1])[::-1]
    rim = np.minimum(crest, recovery)
    dips = (sums < 0.7 * rim) & (rim - sums > 3.5 * np.sqrt(rim + sums))
    return bool(dips[: round(1.2 / BIN)].any())


def _no_clear_edge(edges: list[Edge], clumps: list[Edge], extent: str) -> str:
    findings = [extent]
    if clumps:
        findings.append(f"the rise at {clumps[0].mag:.1f} is a bump, like a red clump")
    if edges:
        best = edges[0]
        findings.append(
            f"the best step, at {best.mag:.1f}, has {best.significance:.1f}σ"
        )
    return (
        f"shows no clear tip ({'; '.join(findings)}); say where it is with --guess, or "
        "select the red giants with --colour-range"
    )
