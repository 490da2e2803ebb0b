"""The likelihood of a sample of field giants (Li et al. 2022, Eq. 12).

M is unbounded in Eq. 4, and Eq. 9 takes |sin b|. As in the paper, the cuts in G and
colour are not in Eq. 11, and the errors are taken to be unrelated to magnitude. The
mocks of `calibration.recovery` measure the effect of both.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.density import law_from, law_named
from firstrung.branch.luminosity import LUMINOSITY_PARAMETERS, Shape, shape_of
from firstrung.branch.typical import DENSITY, SLOPE
from firstrung.errors import InputError
from firstrung.fitting.parameters import Parameter
from firstrung.numerics.threads import thread_map
from firstrung.sample.selection import Selection
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import standardise
from firstrung.tip.field.giants import COLUMNS, Giants
from firstrung.tip.field.normalisation import Normalisation
from firstrung.tip.field.numerator import star_terms

OFFSET = "parallax_offset"


class FieldLikelihood:
    """ln L of a selected sample, per mag per mas, given its errors and latitudes.

    `stars` is what `load_giants` gives, or any table with COLUMNS, whose rows are then
    all taken. A parallax_offset (observed = 1/D + offset, in mas) is zero unless given.
    """

    def __init__(
        self, stars: Any, selection: Selection, density: str = DENSITY
    ) -> None:
        self.selection, self.density = selection, density
        self._names = (*LUMINOSITY_PARAMETERS, OFFSET, *law_named(density)._fields)
        checked = isinstance(stars, Giants)
        stars = stars.stars if checked else standardise(stars, COLUMNS, bands=TIP_BANDS)
        self._stars = np.column_stack([np.asarray(stars[c], float) for c in COLUMNS])
        if not np.isfinite(self._stars).all():
            raise InputError("some stars lack a value; load_giants leaves those out")
        errors_and_latitude = self._stars[:, 1], self._stars[:, 3], self._stars[:, 4]
        self._normalisation = Normalisation(*errors_and_latitude, selection)
        size = max(512, len(self) // 64)
        self._chunks = [slice(i, i + size) for i in range(0, len(self), size)]

    def __len__(self) -> int:
        return len(self._stars)

    def __call__(self, values: Mapping[str, float]) -> tuple[float, dict[str, float]]:
        """ln L, and its derivative by each parameter in `values`."""
        model = self._model(values)
        ln_p = np.empty(len(self))

        def part(rows: slice | None) -> NDArray:
            if rows is None:
                return self._normalisation.total(*model, OFFSET in values)
            return star_terms(self._stars[rows], *model, ln_p[rows])

        normalisation, *slopes = thread_map(part, [None, *self._chunks])
        gradient = (sum(slopes) - normalisation[1:]).tolist()
        named = zip(self._names, gradient, strict=False)
        total = float(ln_p.sum() - normalisation[0])
        return total, {name: slope for name, slope in named if name in values}

    def per_star(self, values: Mapping[str, float]) -> NDArray[np.float64]:
        ln_p = np.empty(len(self))
        star_terms(self._stars, *self._model(values), ln_p)
        return ln_p - self.ln_normalisations(values)

    def ln_normalisations(self, values: Mapping[str, float]) -> NDArray[np.float64]:
        return self._normalisation.per_star(*self._model(values))

    def parameters(self, *, offset: bool = False) -> dict[str, Parameter]:
        """The model's parameters, with or without the parallax offset."""
        law = law_named(self.density)
        own = dict(zip(law._fields, law.bounds(), strict=True))
        return tip_parameters(self.selection, len(self), own, offset)

    def _model(self, values: Mapping[str, float]) -> tuple[Shape, Any, float]:
        shape, law = shape_of(values), law_from(self.density, values)
        offset = float(values.get(OFFSET, 0.0))
        # The kernels size their arrays from the parameters, and check no index.
        if not math.isfinite(sum(shape) + sum(law) + offset):
            raise InputError(f"every parameter must be a finite number: {dict(values)}")
        return shape, law, offset


def tip_parameters(
    selection: Selection, stars: int, own: Mapping[str, Parameter], offset: bool
) -> dict[str, Parameter]:
    """The luminosity function's parameters, a model's `own`, and perhaps the offset."""
    bright, faint = selection.abs_range
    # On both branches, stars grow no rarer towards the faint end.
    parameters = {
        "tip": Parameter((bright + faint) / 2, bright, faint, 0.02, unit="mag"),
        "alpha": Parameter(SLOPE, 0.0, 2.0, 0.04),
        "beta": Parameter(0.6, 0.0, 3.0, 0.06),
        # A steep bright slope looks like a strong break.
        "gamma": Parameter(SLOPE, 0.0, 6.0, 0.15, mimics="beta"),
        **own,
    }
    if offset:
        parameters[OFFSET] = Parameter(0.0, -0.05, 0.05, 0.001, unit="mas")
    # The rough errors are for about 4,000 stars.
    factor = math.sqrt(4000 / max(stars, 200))
    return {n: replace(p, scale=p.scale * factor) for n, p in parameters.items()}
