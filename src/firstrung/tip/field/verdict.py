"""Whether a fit describes its stars, and what to show where the paper's fails."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
from scipy.special import chdtrc

from firstrung.branch.luminosity import LUMINOSITY_PARAMETERS
from firstrung.errors import InputError
from firstrung.sample.selection import Selection
from firstrung.tip.field.fit import fit_giants
from firstrung.tip.field.giants import Giants
from firstrung.tip.field.likelihood import OFFSET, FieldLikelihood
from firstrung.tip.field.result import FieldFit

_CELLS = (6, 6)
_LEAST_EXPECTED = 5


def binned_p_value(giants: Giants, fit: FieldFit) -> float:
    """The paper's model against the counts in cells of I and nominal M, with no mocks.

    A cell's share of the stars is its part of the normalisation. No degree of freedom
    is taken off for the parameters, so the test errs towards passing.
    """
    mags, absolutes = (
        np.linspace(low, high, count + 1)
        for (_, (low, high)), count in zip(giants.selection, _CELLS, strict=True)
    )
    # Rounding may have put a star just outside.
    places = giants.stars["mag"], giants.absolute_mag.clip(*absolutes[[0, -1]])
    observed = np.histogram2d(*places, [mags, absolutes])[0].ravel()
    some = replace(giants, stars=giants.stars[:: np.clip(len(giants) // 1000, 1, 10)])
    ln_shares = np.array(
        [
            FieldLikelihood(some, Selection(*cell), fit.density).ln_normalisations(
                fit.values
            )
            for cell in product(pairwise(mags), pairwise(absolutes))
        ]
    )
    shares = np.exp(ln_shares - ln_shares.max(axis=0))
    expected = len(giants) * (shares / shares.sum(axis=0)).mean(axis=1)
    rich = expected >= _LEAST_EXPECTED
    observed, expected = (np.r_[x[rich], x[~rich].sum()] for x in (observed, expected))
    squares = (observed - expected) ** 2 / np.maximum(expected, _LEAST_EXPECTED)
    return float(chdtrc(max(rich.sum(), 1), squares.sum()))


def with_verdict(fit: FieldFit, p_values: dict[str, float], method: str) -> FieldFit:
    """`fit`, with the p-values. One that is rejected says so beside its tip."""
    fit = replace(fit, goodness_of_fit=p_values)
    verdict = "does not fit" if fit.rejected else "fits"
    note = f"the model {verdict} the observed distributions: p = {p_values['all']:.2g}"
    return fit.with_note(f"{note}, {method}")


def with_populations(fit: FieldFit, load: Callable[[], Giants]) -> FieldFit:
    """The paper's `fit`, with that of the populations under the same assumptions.

    `load` gives the table's stars for that model. If it cannot, a note says why.
    """
    shared = {*LUMINOSITY_PARAMETERS, OFFSET}
    fixed = {name: value for name, value in fit.fixed.items() if name in shared}
    try:
        other = fit_giants(
            load(), fixed=fixed, fit_offset=OFFSET in fit.values, intervals=["tip"]
        )
    except InputError as error:
        return fit.with_note(f"two populations cannot be fitted instead ({error})")
    return replace(fit, populations=other)
