"""The tips of one run beside the true or the published ones."""

import math
from collections.abc import Iterator, Mapping

from firstrung.report.comparisons.lines import Comparison
from firstrung.tip.adopt import AdoptedTip, doubts
from firstrung.tip.calibration.result import (
    HUBBLE_CONSTANT,
    Calibration,
    hubble_constant,
)
from firstrung.tip.field.result import FieldFit
from firstrung.tip.literature import FREEDMAN_2021, RECIPES, Recipe

Reference = tuple[float | None, float | None, str]


def tip_comparisons(
    fits: Mapping[str, FieldFit],
    adopted: AdoptedTip,
    ours: Calibration | None,
    source: str,
    misfits: Mapping[str, str],
) -> Iterator[Comparison]:
    """A fit is compared with a paper only if `source` is that paper's sample.

    `misfits` has a sentence for each model that the stars reject.
    """
    truth = next(iter(fits.values())).truth
    recipe = RECIPES.get(source)
    overall: Reference = (None, None, "")
    if truth:
        overall = (truth["tip"], None, "truth")
    elif recipe:
        overall = (recipe.result.tip, recipe.result.error, recipe.result.study)

    def row(
        quantity: str, value: float, error: float | None, beside: Reference, note: str
    ) -> Comparison:
        return Comparison(
            "TRGB", quantity, value, error, *beside, adopted.simulated, note
        )

    if ours:
        shape = "α = {alpha:.2f}, β = {beta:.2f}, γ = {gamma:.2f}".format(**ours.shape)
        notes = [
            f"{ours.statistical:.3f} from the stars, {ours.systematic:.3f} from priors",
            f"for {shape}",
            misfits.get("populations"),
        ]
        note = "; ".join(filter(None, notes))
        yield row("tip, from two populations", ours.tip, ours.total, overall, note)
        beside: Reference = (HUBBLE_CONSTANT, None, FREEDMAN_2021.study)
        if truth:
            beside = (hubble_constant(truth["tip"]), None, "truth")
        yield row("H0 (km/s/Mpc)", *ours.hubble, beside, "the error is the tip's alone")
    split = (
        f"{adopted.statistical:.3f} statistical, {adopted.systematic:.3f} systematic"
    )
    misfit = misfits.get("paper")
    if misfit and ours:
        misfit += f"; two populations give {ours.tip:.3f} ± {ours.total:.3f}"
    split = "; ".join(filter(None, [misfit, split, *adopted.notes]))
    yield row("tip, by the paper's recipe", adopted.tip, adopted.total, overall, split)
    doubted = doubts(fits)
    for name, fit in fits.items():
        beside = overall if truth else _published(fit, recipe)
        tip = fit["tip"].value if fit.usable else math.nan
        note = "; ".join(["the model does not fit"] * bool(misfit) + doubted[name])
        yield row(f"tip for {_shape(name, fit)}", tip, fit["tip"].error, beside, note)


def _shape(name: str, fit: FieldFit) -> str:
    return name if name.startswith("β") else f"β = {fit['beta'].value:.3f} of {name}"


def _published(fit: FieldFit, recipe: Recipe | None) -> Reference:
    slopes = fit.fixed
    beta = slopes.pop("beta", None)
    same_model = recipe and slopes == recipe.slopes and fit.density == "exponential"
    if recipe and same_model and beta in recipe.fits:
        return (*recipe.fits[beta], recipe.result.study)
    return None, None, ""
