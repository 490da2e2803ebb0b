"""Fitting the tip to field giants."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from firstrung.branch.typical import DENSITY
from firstrung.errors import InputError
from firstrung.fitting.maximum import maximise
from firstrung.fitting.parameters import GaussianPrior
from firstrung.fitting.result import ONE_SIGMA_DROP, Estimate
from firstrung.fitting.surface import Surface
from firstrung.tip.field.giants import Giants, as_giants, load_giants
from firstrung.tip.field.likelihood import OFFSET, FieldLikelihood
from firstrung.tip.field.search import find_tip
from firstrung.tip.field.window_check import require_filled
from firstrung.tip.result import FieldFit

MIN_STARS = 30


def fit_field(
    table: Any,
    mag_range: tuple[float, float] | None = None,
    abs_range: tuple[float, float] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    **model: Any,
) -> FieldFit:
    """Fit the tip to field giants by maximum likelihood (Li et al. 2022).

    Args:
        table: A path, frame, astropy table or dict with mag (dereddened I), mag_error,
            parallax (mas), parallax_error, and sin_b or ra and dec.
        mag_range: The range of mag within which the table is complete. Needed unless
            the table carries its selection.
        abs_range: Likewise for nominal absolute magnitude; by default −5 to −3.
        columns: The table's name for any column that is not recognised.

    Keyword Args:
        fixed: Values for any of tip, alpha, beta, gamma, parallax_offset and the
            density law's parameters. What is not fixed is fitted, but for the offset.
        density: "exponential" (Eq. 9), "two-component" or "disc-halo".
        prior: A prior on some parameters, such as `shape_prior` of galaxy fits.
        fit_offset: Fit parallax_offset too. It absorbs misfit, so is a diagnostic.

    Returns:
        The fit. Look at `converged`, `problems` and `notes` before using it.
    """
    giants = load_giants(table, mag_range, abs_range, columns=columns)
    return fit_giants(giants, **model)


def fit_giants(
    giants: Any,
    *,
    fixed: Mapping[str, float] | None = None,
    density: str = DENSITY,
    prior: GaussianPrior | None = None,
    fit_offset: bool = False,
    intervals: Collection[str] | None = None,
    drop: float = ONE_SIGMA_DROP,
) -> FieldFit:
    """`fit_field` of stars already checked. The last two options are `maximise`'s."""
    giants, fixed = as_giants(giants), fixed or {}
    likelihood = FieldLikelihood(giants, giants.selection, density)
    parameters = likelihood.parameters(offset=fit_offset or OFFSET in fixed)
    surface = Surface(likelihood, parameters, fixed, prior)
    if surface.names and len(giants) < MIN_STARS:
        reasons = "".join(f"; {note}" for note in giants.notes)
        raise InputError(
            f"{giants.name}: a fit needs {MIN_STARS} usable stars, and there are "
            f"{len(giants)}{reasons}"
        )
    fit = find_tip(surface, intervals, drop)
    if "tip" in surface.names:
        require_filled(giants, density, fit.values)
    return FieldFit(
        **vars(replace(fit, notes=giants.notes + fit.notes)),
        n_stars=len(giants),
        density=density,
        selection=giants.selection,
        excluded=dict(giants.excluded),
        prior=prior,
        simulated=giants.simulated,
        truth=giants.truth,
    )


def model_of(fit: FieldFit) -> dict[str, Any]:
    """The options with which `fit_giants` fits the same model again."""
    return {"fixed": fit.fixed, "density": fit.density, "prior": fit.prior}


def surface_of(giants: Giants, fit: FieldFit) -> Surface:
    """The model of `fit` on `giants`, with searches that start from its values."""
    likelihood = FieldLikelihood(giants, giants.selection, fit.density)
    usual = likelihood.parameters(offset=OFFSET in fit.values)
    parameters = {name: replace(usual[name], start=fit[name].value) for name in usual}
    return Surface(likelihood, parameters, fit.fixed, fit.prior)


def refit(
    giants: Giants,
    fit: FieldFit,
    held: Mapping[str, float] | None = None,
    intervals: Collection[str] = (),
) -> FieldFit:
    """The maximum nearest to `fit`, with the tip free and more parameters `held`."""
    changes = {n: Estimate(value, fixed=True) for n, value in (held or {}).items()}
    changes["tip"] = Estimate(fit["tip"].value)
    surface = surface_of(giants, replace(fit, parameters=fit.parameters | changes))
    nearest = maximise(surface, "tip", intervals=intervals)
    return replace(fit, **vars(nearest), n_stars=len(giants))
