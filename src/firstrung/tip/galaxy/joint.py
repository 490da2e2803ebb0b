"""One tip from several fields of a galaxy.

The fields share nothing but the tip. So their joint posterior is the product of their
curves, and a field that is too sparse for a tip of its own still counts.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.errors import FitError, InputError
from firstrung.fitting.result import Estimate
from firstrung.tip.galaxy.bands import PIVOT, system_of
from firstrung.tip.galaxy.curve import STEP, Curve, curve_at, nodes_between
from firstrung.tip.galaxy.field import FieldResult
from firstrung.tip.galaxy.result import FieldRow, GalaxyFit
from firstrung.tip.galaxy.shape import SHAPE

# One field in fifty is taken to be wrong, by anything up to a magnitude either way.
_ASTRAY = 0.02 / 2.0


def joint_curve(
    results: Sequence[FieldResult], *, scatter: bool = True
) -> Curve | None:
    """The galaxy's posterior, with or without the scatter between fields."""
    curves = [(r.curve, r.scatter * scatter) for r in results if r.curve]
    if len(curves) < 2:
        return curves[0][0].blurred(curves[0][1]) if curves else None
    nodes = nodes_between(
        min(c.tips[0] for c, _ in curves), max(c.tips[-1] for c, _ in curves)
    )
    heights = np.sum(
        [np.log(curve.density(nodes, blur) + _ASTRAY) for curve, blur in curves], axis=0
    )
    shown = min(c.shown[0] for c, _ in curves), max(c.shown[1] for c, _ in curves)
    return curve_at(nodes, np.exp(heights - heights.max()), shown)


def field_rows(results: Sequence[FieldResult]) -> list[FieldRow]:
    """Each field's own tip, its weight, and whether the others contradict it."""
    joint = joint_curve(results)
    several = sum(result.curve is not None for result in results) > 1
    rows = []
    for result in results:
        astray, weight = 0.0, 0.0
        if joint and result.curve:
            own = result.curve.density(joint.nodes, result.scatter)
            chances = _ASTRAY / (own + _ASTRAY)
            astray = several * float(joint.density(joint.nodes) @ chances * STEP)
            near_joint = result.curve.blurred(result.scatter).within(joint.peak)
            error = near_joint.estimate().error or math.inf
            weight = (1 - astray) / error**2
        tip = result.fit["tip"] if result.fit and not result.reason else None
        rows.append(FieldRow(result.source, tip, result.reason, astray > 0.5, weight))
    total = sum(row.weight for row in rows) or 1.0
    return [replace(row, weight=row.weight / total) for row in rows]


def combine(results: Sequence[FieldResult]) -> GalaxyFit:
    """The galaxy's fit. Raises `FitError` if its fields together show no tip."""
    if len(results) == 1:
        (only,) = results
        if only.reason or not only.fit:
            raise FitError(f"{only.source}: {only.reason}")
        return only.fit
    _check_fields(results)
    rows, joint = field_rows(results), joint_curve(results)
    fitted = [
        (r.fit, row.weight) for r, row in zip(results, rows, strict=True) if r.fit
    ]
    if not joint or not fitted:
        first = f"{results[0].source} {results[0].reason}"
        raise FitError(f"none of the {len(results)} fields gives a tip; {first}")
    if reason := joint.refusal():
        raise FitError(f"the joint fit of {len(results)} fields {reason}")

    fits = [fit for fit, _ in fitted]
    weights = np.array([weight for _, weight in fitted]) + 1e-12
    weights /= weights.sum()
    chief, tip = fits[int(weights.argmax())], joint.estimate()
    statistical = (joint_curve(results, scatter=False) or joint).estimate().error

    def mean(name: str) -> float:
        return float(weights @ [getattr(fit, name) for fit in fits])

    return replace(
        chief,
        source=", ".join(result.source for result in results),
        parameters={"tip": tip}
        | {name: _mean_estimate(fits, weights, name) for name in SHAPE},
        covariance={},
        n_stars=sum(fit.n_stars for fit in fits),
        log_likelihood=sum(fit.log_likelihood for fit in fits),
        extinction=mean("extinction"),
        dimmed_share=mean("dimmed_share"),
        field_scatter=mean("field_scatter"),
        edge_error=mean("edge_error"),
        statistical_error=min(statistical or 0, tip.error or 0),
        edge_significance=joint.significance(),
        rivals=joint.rivals(),
        fields=rows,
        bootstrap=None,
        simulated=any(result.simulated for result in results),
        notes=_notes(results, rows),
        **_giants(fits, weights, chief),
    )


def _check_fields(results: Sequence[FieldResult]) -> None:
    fits = [result.fit for result in results if result.fit]
    if len({system_of((fit.bands or {}).get("mag")) for fit in fits}) > 1:
        raise InputError("fields in F090W and in F814W do not share one tip")
    seen: dict[tuple[int, float], str] = {}
    for fit in fits:
        if (same := (fit.n_stars, fit.log_likelihood)) in seen:
            raise InputError(f"{fit.source} holds the same stars as {seen[same]}")
        seen[same] = fit.source


def _mean_estimate(fits: list[GalaxyFit], weights: NDArray, name: str) -> Estimate:
    """The fields' mean shape. Its error is that of a typical field, for they differ."""
    if fits[0][name].fixed:
        return fits[0][name]
    value = float(weights @ [fit[name].value for fit in fits])
    error = float(weights @ [fit[name].error for fit in fits])
    return Estimate(value, error, value - error, value + error)


def _giants(
    fits: list[GalaxyFit], weights: NDArray, chief: GalaxyFit
) -> dict[str, Any]:
    """The giants' mean colour, in the `chief` field's bands, and the dimming there."""
    known = [
        (fit.giants_colour * PIVOT / fit.colour, fit.giants_dimming, weight)
        for fit, weight in zip(fits, weights, strict=True)
        if fit.colour and fit.giants_colour
    ]
    if not known or not chief.colour:
        return {}
    colours, dimmings, shares = np.array(known, float).T
    colour = float(np.average(colours, weights=shares))
    return {
        "giants_colour": colour * chief.colour / PIVOT,
        "giants_dimming": float(np.average(dimmings, weights=shares)),
    }


def _notes(results: Sequence[FieldResult], rows: list[FieldRow]) -> list[str]:
    notes = []
    for result, row in zip(results, rows, strict=True):
        name = Path(result.source).name
        if result.fit:
            notes += [f"{name}: {note}" for note in result.fit.notes]
        if row.outlier:
            notes.append(f"{name} disagrees with the other fields, and hardly counts")
    return notes
