"""The error budget of a calibration. Every line comes from fitting again."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from firstrung.sample.colour import ColourCorrection
from firstrung.sample.masks import MASKS, masked
from firstrung.sample.selection import Selection
from firstrung.tip.calibration.models import SHAPE, central_model, fit_widely
from firstrung.tip.calibration.result import Calibration, Line
from firstrung.tip.calibration.settings import Systematics
from firstrung.tip.field.fit import model_of, refit
from firstrung.tip.field.giants import Giants, as_giants
from firstrung.tip.field.likelihood import OFFSET
from firstrung.tip.result import FieldFit

# What the budget uses, where a table has it.
BUDGET_COLUMNS = ("ra", "dec", "colour", "extinction", "ruwe")
MAX_RUWE = 1.4
# The share of its range by which each edge of the selection is moved in.
TRIM = 0.1


def error_budget(
    giants: Any,
    fit: FieldFit,
    other_laws: Mapping[str, FieldFit],
    recovery: Mapping[str, float],
    systematics: Systematics | None = None,
) -> Calibration:
    """A calibration's tip, its bias and error from mocks, and all further errors.

    Other stars or another density law can change the form of the profile, so those
    lines repeat the whole recipe. A zero point only moves it, and is refitted with β
    held at its central value.

    Args:
        giants: The sample: a table, or stars loaded with BUDGET_COLUMNS.
        fit: The best of `other_laws`.
        other_laws: The fits of `compare_densities`.
        recovery: The row of `summarise_mocks` for `own_experiment`.
        systematics: The sizes of the common errors.
    """
    giants = as_giants(giants, fit)
    systematics = systematics or Systematics()
    central = central_model(giants, fit)
    held = fit.fixed | {"beta": central["beta"].value}
    anchor = refit(giants, central, held)
    anchors = [
        refit(giants, central_model(giants, law), held) for law in other_laws.values()
    ]
    shape = {name: anchor[name].value for name in SHAPE}
    statistical = refit(giants, anchor, shape, ["tip"]).central_tip[1]
    cuts = "mean shift in mocks that are cut at G ≤ 13 and BP−RP ≥ 1.3"
    lines = [
        *_shape_lines(fit, statistical, recovery["widening"]),
        _offset_line(giants, anchors, systematics.offset_error),
        *_magnitude_lines(giants, anchor, systematics),
        _density_line(fit, other_laws),
        *_sample_lines(giants, fit, anchor),
        _line("G and colour cuts", cuts, [recovery["shift_by_both"]]),
    ]
    if correction := recovery["correction"]:
        method = (
            f"the error of the mocks' mean bias, {correction:+.3f}, which is taken out"
        )
        lines.append(Line("bias correction", recovery["bias_error"], method, []))
    return Calibration(fit, central.values, correction, statistical, lines)


def _shifts(fit: FieldFit, *others: FieldFit) -> list[float]:
    """A refit that fails is an error: to leave it out would shrink the budget."""
    tips = (other.require_usable("a refit for the budget")["tip"] for other in others)
    return [tip.value - fit["tip"].value for tip in tips]


def _central_shifts(fit: FieldFit, others: Iterable[FieldFit]) -> list[float]:
    usable = (other.require_usable("a refit for the budget") for other in others)
    return [other.central_tip[0] - fit.central_tip[0] for other in usable]


def _line(name: str, method: str, shifts: list[float]) -> Line:
    """The root mean square of the shifts."""
    return Line(name, float(np.sqrt(np.mean(np.square(shifts)))), method, shifts)


def _shape_lines(fit: FieldFit, statistical: float, widening: float) -> Iterator[Line]:
    tip, error = fit.central_tip
    yield Line(
        "shape",
        math.sqrt(max(0, (widening * error) ** 2 - statistical**2)),
        f"growth of the error when α, β and γ are fitted, to {error:.3f}, times the "
        f"{widening:.2f} that mocks call for",
        [],
    )
    if fit.prior and fit.prior_test and (free := fit.prior_test.tip_without):
        yield _line("shape prior", "refit without the prior", [free - tip])


def _offset_line(giants: Giants, laws: list[FieldFit], step: float) -> Line:
    """A density law can absorb part of an offset, so the most sensitive one counts."""
    lines = []
    for fit in laws:
        offsets = fit.values.get(OFFSET, 0.0) + np.array([-step, step])
        moved = (refit(giants, fit, {OFFSET: offset}) for offset in offsets)
        lines.append(_line(fit.density, "", _shifts(fit, *moved)))
    each = ", ".join(f"{line.name} {line.error:.3f}" for line in lines)
    method = (
        f"refits with the offset moved by ∓{1000 * step:g} µas; the largest of {each}"
    )
    largest = max(lines, key=lambda line: line.error)
    return replace(largest, name="parallax offset", method=method)


def _magnitude_lines(
    giants: Giants, fit: FieldFit, sizes: Systematics
) -> Iterator[Line]:
    def brightened(name: str, by: float, method: str) -> Line:
        refits = (refit(_with_mags_moved(giants, step), fit) for step in (-by, by))
        return _line(name, method, _shifts(fit, *refits))

    by = sizes.zero_point_error
    yield brightened(
        "photometric zero point", by, f"refits with I moved by ∓{by:g} mag"
    )
    known = "extinction" in giants.stars
    mean = giants.stars["extinction"].mean() if known else sizes.mean_extinction
    method = (
        f"refits with I moved by ∓{sizes.extinction_error:.0%} of the mean extinction"
    )
    yield brightened(
        "extinction", sizes.extinction_error * mean, f"{method}, {mean:.3f} mag"
    )


def _with_mags_moved(giants: Giants, by: float) -> Giants:
    """The selection was made on the old magnitudes, so it moves with them."""
    ranges = giants.selection.mag_range, giants.selection.abs_range
    selection = Selection(*((low + by, high + by) for low, high in ranges))
    return Giants(giants.stars.assign(mag=giants.stars["mag"] + by), selection)


def _density_line(fit: FieldFit, laws: Mapping[str, FieldFit]) -> Line:
    names = [name for name in laws if name != fit.density]
    shifts = _central_shifts(fit, (laws[name] for name in names))
    method = f"largest shift with another law ({', '.join(names) or 'none was tried'})"
    return Line("density law", max(map(abs, shifts), default=0.0), method, shifts)


def _sample_lines(giants: Giants, fit: FieldFit, anchor: FieldFit) -> Iterator[Line]:
    """These shifts hold the noise of the stars left out, so err on the high side."""

    def line(name: str, method: str, *samples: Giants) -> Line:
        fits = (fit_widely(sample, **model_of(fit)) for sample in samples)
        return _line(name, method, _central_shifts(fit, fits))

    def without(rows: np.ndarray) -> Giants:
        return replace(giants, stars=giants.stars[~rows])

    stars = giants.stars
    method = f"refits with each edge of the selection moved in by {TRIM:.0%}"
    yield line(
        "selection window", method, *map(giants.within, _trimmed(giants.selection))
    )
    if "ra" in stars and "dec" in stars:
        rows = np.any(
            [masked(name, stars["ra"], stars["dec"]) for name in MASKS], axis=0
        )
        method = f"refit without {rows.sum():,} stars towards clusters and the Clouds"
        yield line("masks", method, without(rows))
    if "ruwe" in stars:
        rows = (stars["ruwe"] > MAX_RUWE).to_numpy()
        method = f"refit without {rows.sum():,} stars of RUWE above {MAX_RUWE}"
        yield line("RUWE", method, without(rows))
    if "colour" in stars and not stars.attrs.get("colour_correction"):
        method = "refit with the quadratic correction of Jang & Lee 2017, to V−I = 1.5"
        yield _line("colour", method, _colour_shift(giants, anchor))


def _colour_shift(giants: Giants, fit: FieldFit) -> list[float]:
    """Both fits take the same stars' window, so that its narrowing is not counted."""
    correction = ColourCorrection()
    # The correction is calibrated on the red giant branch, and grows fast beyond it.
    stars = giants.stars[giants.stars["colour"].between(0.8, 3.0)]
    window = correction.narrow(giants.selection, stars["colour"])
    before, after = (
        refit(Giants(table, giants.selection).within(window), fit)
        for table in (stars, correction.apply(stars))
    )
    return _shifts(before, after)


def _trimmed(selection: Selection) -> Iterator[Selection]:
    for name in ("mag_range", "abs_range"):
        low, high = getattr(selection, name)
        step = TRIM * (high - low)
        yield selection.replace(**{name: (low + step, high)})
        yield selection.replace(**{name: (low, high - step)})
