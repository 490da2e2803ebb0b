"""Where in the window of nominal magnitudes to look for the field giants' tip."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from firstrung.fitting.intervals import follow_to_level, trace_profile
from firstrung.fitting.maximum import OPEN_INTERVAL, RIVAL_DROP, maximise
from firstrung.fitting.parameters import Parameter
from firstrung.fitting.result import ONE_SIGMA_DROP, Maximum
from firstrung.fitting.surface import Point, Surface

# The gain in ln L (3σ) for which a tip near an edge of the window is believed.
DECISIVE = 4.5


def middle_of(tip: Parameter) -> Parameter:
    """The tip, kept to the middle half of its window."""
    quarter = (tip.high - tip.low) / 4
    return replace(tip, low=tip.low + quarter, high=tip.high - quarter)


def find_tip(surface: Surface, intervals: Collection[str] | None) -> Maximum:
    """Maximise, and prefer a tip that leaves room to measure a slope on either side.

    Near an edge of the window, a free slope can follow the few stars there into a false
    maximum (Li et al. 2022, §3.2). So the middle half is searched first. The whole
    window is searched if the maximum is at an end of that half, or if ln L is
    decisively higher outside; a lesser maximum outside is reported. An interval is
    followed wherever it leads.
    """

    def search(over: Surface, count: int) -> Maximum:
        tip = over.parameters["tip"]
        tips = np.linspace(tip.low, tip.high, 2 * count + 1)[1::2].tolist()
        return maximise(over, "tip", tips, intervals=intervals)

    if "tip" in surface.fixed:
        return search(surface, 0)
    whole, middle = surface.parameters["tip"], middle_of(surface.parameters["tip"])
    fit = search(surface.with_parameters({"tip": middle}), 5)
    best = surface.at(surface.position(fit.values))
    best = replace(best, metric=surface.metric_of(fit))
    rival = _best_outside(surface, best, middle)
    gain = rival.height - best.height
    if gain >= DECISIVE or fit["tip"].at_bound:
        fit = search(surface, 10)
        if not middle.low < fit["tip"].value < middle.high and not fit.converged:
            return fit.refused("the tip is too near an edge of the window in M")
    else:
        fit = _followed_outside(
            surface, fit, best, middle, best.height - ONE_SIGMA_DROP
        )
        if gain > -RIVAL_DROP:
            fit = fit.with_note(
                f"ln L at tip = {surface.values(rival.position)['tip']:.2f} differs "
                f"from the maximum by {gain:+.1f}, but so near an edge of the window "
                "no slope can be measured, and it is not taken for the tip"
            )
    if _reaches(fit, whole):
        return fit.refused("the stars show no tip: its interval reaches an edge")
    return fit


def _best_outside(surface: Surface, best: Point, middle: Parameter) -> Point:
    whole, points = surface.parameters["tip"], []
    for ends in ((middle.low, whole.low), (middle.high, whole.high)):
        path = [{"tip": tip} for tip in np.linspace(*ends, 4)[1:3]]
        points += trace_profile(surface, best, path, 0.05, RIVAL_DROP)
    return max(points, key=lambda point: point.height)


def _reaches(fit: Maximum, limits: Parameter) -> dict[str, float]:
    """The ends of the tip's interval that lie on these limits."""
    ends = {"lower": limits.low, "upper": limits.high}
    found = {name: getattr(fit["tip"], name) for name in ends}
    return {n: e for n, e in ends.items() if found[n] and abs(found[n] - e) < 1e-6}


def _followed_outside(
    surface: Surface, fit: Maximum, best: Point, middle: Parameter, level: float
) -> Maximum:
    index = surface.names.index("tip")
    ends: dict[str, Any] = {}
    for name, tip in _reaches(fit, middle).items():
        inside = trace_profile(surface, best, [{"tip": tip}])[0]
        step = np.eye(len(surface.names))[index] * (-1 if name == "lower" else 1)
        position = inside.position.copy()
        position[index] = follow_to_level(surface, inside, index, level, step)[0]
        ends[name] = surface.values(position)["tip"]
    fit = replace(fit, parameters=fit.parameters | {"tip": replace(fit["tip"], **ends)})
    if _reaches(fit, surface.parameters["tip"]):
        return fit
    return replace(
        fit, notes=[n for n in fit.notes if n != OPEN_INTERVAL.format("tip")]
    )
