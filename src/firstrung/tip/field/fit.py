"""Fitting the tip to field giants."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from firstrung.branch.luminosity import LUMINOSITY_PARAMETERS
from firstrung.branch.typical import DENSITY
from firstrung.errors import InputError
from firstrung.fitting.newton import climb
from firstrung.fitting.parameters import GaussianPrior
from firstrung.fitting.surface import Surface
from firstrung.tip.field.giants import Giants, as_giants, load_giants
from firstrung.tip.field.likelihood import OFFSET, FieldLikelihood
from firstrung.tip.field.result import FieldFit
from firstrung.tip.field.search import find_tip
from firstrung.tip.field.window_check import require_filled
from firstrung.tip.populations.likelihood import PopulationsLikelihood
from firstrung.tip.populations.model import NUISANCES, WithNuisances

MIN_STARS = {"paper": 30, "populations": 200}
DISC_AND_HALO = "thick disc and halo"


def fit_field(
    table: Any,
    mag_range: tuple[float, float] | None = None,
    abs_range: tuple[float, float] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    model: str = "paper",
    colour_range: tuple[float, float] | None = None,
    max_g_mag: float | None = None,
    **options: Any,
) -> FieldFit:
    """Fit the tip to field giants by maximum likelihood.

    Args:
        table: A path, frame, astropy table or dict with mag (dereddened I), mag_error,
            parallax (mas), parallax_error, and sin_b or ra and dec.
        mag_range: The range of mag within which the table is complete. Needed unless
            the table carries its selection.
        abs_range: Likewise for nominal absolute magnitude; by default −5 to −3.
        columns: The table's name for any column that is not recognised.
        model: "paper" (Li et al. 2022), or "populations": a thick disc and a halo with
            their own colours, and an `error_scale`. That needs V−I and longitudes.
        colour_range: For the populations, the range of dereddened V−I within which the
            table is complete; by default up to 1.9.
        max_g_mag: For the populations, the G at which the table was cut, if it was.

    Keyword Args:
        fixed: Values for any of tip, alpha, beta, gamma, parallax_offset and the
            model's other parameters. What is not fixed is fitted, but for the offset.
        density: The paper's "exponential" (Eq. 9), "two-component" or "disc-halo".
        prior: A `GaussianPrior` on some parameters.
        fit_offset: Fit parallax_offset too. It absorbs misfit, so is a diagnostic.

    Returns:
        The fit. Look at `converged`, `problems` and `notes` before using it.
    """
    cuts: dict[str, Any] = {"colour_range": colour_range, "max_g_mag": max_g_mag}
    giants = load_giants(
        table, mag_range, abs_range, columns=columns, model=model, **cuts
    )
    return fit_giants(giants, **options)


def fit_giants(
    giants: Any,
    *,
    fixed: Mapping[str, float] | None = None,
    density: str = DENSITY,
    prior: GaussianPrior | None = None,
    fit_offset: bool = False,
    intervals: Collection[str] | None = None,
) -> FieldFit:
    """`fit_field` of the stars that `load_giants` gave, for many fits of one table.

    `intervals` names the parameters that get a profile interval. By default all do,
    but for the populations' densities and colours.
    """
    giants, fixed = as_giants(giants), fixed or {}
    if giants.limits and density not in (DENSITY, DISC_AND_HALO):
        raise InputError("the populations have their own density law; leave it out")
    density = DISC_AND_HALO if giants.limits else density
    surface = _surface(giants, density, fixed, prior, fit_offset or OFFSET in fixed)
    if surface.names and len(giants) < MIN_STARS[giants.model]:
        reasons = "".join(f"; {note}" for note in giants.notes)
        raise InputError(
            f"{giants.name}: a fit needs {MIN_STARS[giants.model]} usable stars, and "
            f"there are {len(giants)}{reasons}"
        )
    if giants.limits:
        # Near the top, the curvature serves every later climb. The shape stays put, so
        # that climbs from the start still find the ridge of a strong break.
        held = [i for i, n in enumerate(surface.names) if n in LUMINOSITY_PARAMETERS]
        surface = surface.starting_at(climb(surface, surface.start, held, 0.1).position)
    if giants.limits and intervals is None:
        intervals = [name for name in surface.names if name not in NUISANCES]
    fit = find_tip(surface, intervals)
    if "tip" in surface.names:
        require_filled(giants, partial(_likelihood, density=density), fit.values)
    if giants.limits and not prior and {"tip", "beta", "gamma"} <= set(surface.names):
        fit = fit.with_note(
            "field giants hardly tell a strong break from a steep bright slope, and "
            "the tip depends on which it is; fix the shape to that of galaxies"
        )
    return FieldFit(
        **vars(replace(fit, notes=giants.notes + fit.notes)),
        n_stars=len(giants),
        density=density,
        selection=giants.selection,
        excluded=dict(giants.excluded),
        prior=prior,
        simulated=giants.simulated,
        truth=giants.truth,
        limits=giants.limits,
    )


def surface_of(giants: Giants, fit: FieldFit) -> Surface:
    """The model of `fit` on `giants`, with searches that start from its values."""
    surface = _surface(giants, fit.density, fit.fixed, fit.prior, OFFSET in fit.values)
    usual = surface.parameters
    surface = surface.with_parameters(
        {name: replace(usual[name], start=fit[name].value) for name in usual}
    )
    if (metric := surface.metric_of(fit)) is not None:
        surface.metric = metric
    return surface


def _likelihood(
    giants: Giants, density: str
) -> FieldLikelihood | PopulationsLikelihood:
    if giants.limits:
        return PopulationsLikelihood(giants)
    return FieldLikelihood(giants, giants.selection, density)


def _surface(
    giants: Giants,
    density: str,
    fixed: Mapping[str, float],
    prior: GaussianPrior | None,
    offset: bool,
) -> Surface:
    likelihood = _likelihood(giants, density)
    parameters = likelihood.parameters(offset=offset)
    if not giants.limits:
        return Surface(likelihood, parameters, fixed, prior)
    for name in {"alpha", "beta", "gamma"}.intersection(prior.names if prior else ()):
        # A prior takes the place of the bound at zero, and leaves one ridge.
        parameters[name] = replace(parameters[name], low=-1.0, mimics=None)
    return Surface(likelihood, parameters, fixed, WithNuisances(prior))


def nearest_tip(giants: Giants, fit: FieldFit) -> float:
    """The tip at the maximum nearest to `fit`, for other stars; NaN if it has none."""
    surface = surface_of(giants, fit)
    top, index = climb(surface, surface.start), surface.names.index("tip")
    inner = ~surface.at_bound(top.position)
    is_peak = inner[index] and np.abs(top.slope[inner]).max() < 0.1
    return surface.values(top.position)["tip"] if is_peak else math.nan
