"""The tip under the published recipes and other assumptions, on one sample."""

from firstrung.tip.adopt import adopt_tip
from firstrung.tip.calibration.result import EQUATION_1, FREE_OFFSET, Calibration
from firstrung.tip.field.fit import fit_giants, model_of, refit
from firstrung.tip.field.giants import Giants
from firstrung.tip.field.likelihood import OFFSET
from firstrung.tip.literature import RECIPE_2022, RECIPE_2023, Recipe
from firstrung.tip.result import FieldFit

# Eq. 1 at the samples' typical G of 11.8, as observed minus true parallax, in mas.
TYPICAL_RESIDUAL = 0.012


def tip_variants(giants: Giants, ours: Calibration) -> dict[str, float]:
    """What explains the differences between a calibration and published values.

    A variant that gives no tip is left out. FREE_OFFSET is an offset, not a tip.
    """
    variants = {}
    for recipe in (RECIPE_2022, RECIPE_2023):
        fits = _by_recipe(giants, recipe)
        if all(one.usable for one in fits.values()):
            variants[recipe.result.study] = adopt_tip(fits).tip
    model = model_of(ours.fit)
    offset = model["fixed"].pop(OFFSET, 0.0)
    model["fixed"]["beta"] = ours.model["beta"]
    anchor = refit(giants, fit_giants(giants, **model, intervals=[]), {OFFSET: offset})
    if (moved := refit(giants, anchor, {OFFSET: offset + TYPICAL_RESIDUAL})).usable:
        variants[EQUATION_1] = ours.tip + moved["tip"].value - anchor["tip"].value
    free = fit_giants(giants, **model, fit_offset=True, intervals=[])
    return variants | {FREE_OFFSET: free[OFFSET].value}


def _by_recipe(giants: Giants, recipe: Recipe) -> dict[str, FieldFit]:
    def fit(beta: float | None) -> FieldFit:
        fixed = recipe.slopes | ({} if beta is None else {"beta": beta})
        return fit_giants(giants, fixed=fixed, intervals=[])

    return {str(beta): fit(beta) for beta in recipe.fits}
