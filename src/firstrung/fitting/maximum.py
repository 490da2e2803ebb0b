"""Maximum likelihood with Hessian errors and profile intervals."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from firstrung.fitting.intervals import follow_to_level, trace_outwards
from firstrung.fitting.newton import climb
from firstrung.fitting.result import ONE_SIGMA_DROP, Estimate, Maximum
from firstrung.fitting.surface import Point, Surface

# A maximum within this of the best, in ln L, is inside the 95% interval.
RIVAL_DROP = 2.0
# Maxima are one, if the parameter sought differs by less than this between them.
_DISTINCT = 0.03
OPEN_INTERVAL = "the interval of {} is open: it reaches a bound"


def maximise(
    surface: Surface,
    sought: str,
    trials: Sequence[float] = (),
    *,
    intervals: Collection[str] | None = None,
) -> Maximum:
    """Find the highest maximum, its Hessian errors and its profile intervals.

    Args:
        surface: The likelihood, with its parameters and those that are fixed.
        sought: The parameter for whose sake the fit is made.
        trials: Ascending values of it. Every maximum that they bracket is climbed.
            Without any, the search is local, from the parameters' starts.
        intervals: The parameters that get a 68% interval; by default, all. It spans
            every point found within 0.5 of the best ln L, so a flat or bumpy profile
            makes it wide.
    """
    scan, peaks = _search(surface, sought, trials)
    wanted = [n for n in surface.names if intervals is None or n in intervals]
    best = peaks[0]
    while True:
        covariance = _covariance(surface, best)
        if np.isfinite(covariance).all():
            best = replace(best, metric=np.linalg.inv(covariance))
        known = [best, *peaks, *scan]
        ends, highest = _intervals(surface, known, wanted, covariance)
        if highest.height < best.height + 0.01:
            break
        best = climb(surface, highest.position, metric=highest.metric)

    open_ended = _open_ended(surface, ends)
    problems, usable = _problems(
        surface, best, covariance, sought, sought in open_ended
    )
    values = surface.values(best.position)
    return Maximum(
        log_likelihood=best.height - (surface.prior(values)[0] if surface.prior else 0),
        converged=not problems,
        usable=usable,
        parameters=_estimates(surface, best, covariance, ends),
        problems=problems,
        notes=_rivals(surface, sought, best, peaks)
        + [OPEN_INTERVAL.format(name) for name in open_ended],
        covariance=_named_covariance(surface, best, covariance),
    )


def _search(
    surface: Surface, sought: str, trials: Sequence[float]
) -> tuple[list[Point], list[Point]]:
    """The profile at the trials, and the maxima, highest first."""
    if sought not in surface.names or not len(trials):
        return [], [climb(surface, surface.start)]
    path = [{sought: trial} for trial in trials]
    scan = trace_outwards(surface, path, len(path) // 2, 1e-2, RIVAL_DROP)
    index = surface.names.index(sought)
    starts = []
    for place, point in enumerate(scan):
        uphill = place + (1 if point.slope[index] > 0 else -1)
        if not 0 <= uphill < len(scan) or scan[uphill].height <= point.height:
            starts.append(point)
    peaks = [climb(surface, point.position, metric=point.metric) for point in starts]
    return scan, sorted(peaks, key=lambda point: -point.height)


def _covariance(surface: Surface, best: Point) -> NDArray[np.float64]:
    """The inverse Hessian; NaN for a parameter at a bound, or if there is no peak."""
    covariance = np.full((len(surface.names),) * 2, np.nan)
    inner = np.ix_(*[~surface.at_bound(best.position)] * 2)
    curvature = surface.curvature(best.position)[inner]
    if np.isfinite(curvature).all() and (np.linalg.eigvalsh(curvature) > 0).all():
        covariance[inner] = np.linalg.inv(curvature)
    return covariance


def _intervals(
    surface: Surface, known: list[Point], names: list[str], covariance: NDArray
) -> tuple[dict[str, list[float]], Point]:
    """Each interval's two coordinates, and the highest point met. known[0] is best."""
    highest = known[0]
    level = highest.height - ONE_SIGMA_DROP
    inside = [point for point in known if point.height > level] or [highest]
    ends: dict[str, list[float]] = {name: [] for name in names}
    for name in names:
        index = surface.names.index(name)
        step = np.nan_to_num(covariance[index] / np.sqrt(covariance[index, index]))
        step[index] = step[index] or 1.0
        step *= min(1, 5 / step[index])
        for sign in (-1, 1):
            outermost = max(inside, key=lambda point: sign * point.position[index])
            end, met = follow_to_level(surface, outermost, index, level, sign * step)
            ends[name].append(end)
            highest = max(highest, met, key=lambda point: point.height)
    return ends, highest


def _problems(
    surface: Surface, best: Point, covariance: NDArray, sought: str, is_open: bool
) -> tuple[list[str], bool]:
    """Why the fit has not converged, and whether `sought` is a result all the same."""
    if not np.isfinite(best.height):
        return ["the likelihood is not finite"], False
    values, bounded = surface.values(best.position), surface.at_bound(best.position)
    names = [name for name, hit in zip(surface.names, bounded, strict=True) if hit]
    problems = [
        f"{name} ran to its bound, {round(values[name], 5):.3g}" for name in names
    ]
    slope = best.slope[~bounded]
    still_to_gain = 0.5 * slope @ covariance[np.ix_(~bounded, ~bounded)] @ slope
    if flat := bool(np.isnan(still_to_gain)):
        problems.append("the data do not determine every free parameter")
        stopped_short = bool(np.abs(slope).max() > 0.1)
    else:
        stopped_short = bool(still_to_gain > 0.01)
    if stopped_short:
        problems.append("the search stopped short of a maximum")
    return problems, not (stopped_short or sought in names or (flat and is_open))


def _estimates(
    surface: Surface, best: Point, covariance: NDArray, ends: dict[str, list[float]]
) -> dict[str, Estimate]:
    errors = np.sqrt(np.diag(covariance)) * surface.units(best.position)
    estimates = {}
    for name, value in surface.values(best.position).items():
        if name in surface.fixed:
            estimates[name] = Estimate(value, 0.0, value, value, fixed=True)
            continue
        index = surface.names.index(name)
        interval: list[float | None] = [
            surface.values(np.where(np.arange(len(errors)) == index, end, 0.0))[name]
            for end in ends.get(name, [])
        ]
        lower, upper = interval or (None, None)
        error = float(errors[index]) if np.isfinite(errors[index]) else None
        at_bound = bool(surface.at_bound(best.position)[index])
        estimates[name] = Estimate(value, error, lower, upper, at_bound=at_bound)
    return estimates


def _named_covariance(
    surface: Surface, best: Point, covariance: NDArray
) -> dict[str, dict[str, float]]:
    units = surface.units(best.position)
    scaled = covariance * np.outer(units, units)
    known = [(i, n) for i, n in enumerate(surface.names) if np.isfinite(scaled[i, i])]
    return {a: {b: float(scaled[i, j]) for j, b in known} for i, a in known}


def _rivals(
    surface: Surface, sought: str, best: Point, peaks: list[Point]
) -> list[str]:
    notes, known = [], [surface.values(best.position)[sought]]
    for peak in peaks:
        value, fall = surface.values(peak.position)[sought], best.height - peak.height
        if fall < RIVAL_DROP and min(abs(value - x) for x in known) > _DISTINCT:
            known.append(value)
            notes.append(
                f"a second maximum at {sought} = {value:.3f} is only {fall:.2f} lower "
                "in ln L"
            )
    return notes


def _open_ended(surface: Surface, ends: dict[str, list[float]]) -> list[str]:
    bounds = zip(surface.names, surface.low, surface.high, strict=True)
    return [n for n, low, high in bounds if {low, high} & set(ends.get(n, ()))]
