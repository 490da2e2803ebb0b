"""The likelihood of field giants that belong to a thick disc or a halo."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.colour import log_excess
from firstrung.branch.luminosity import LUMINOSITY_PARAMETERS
from firstrung.branch.milky_way import MilkyWay
from firstrung.errors import InputError
from firstrung.fitting.parameters import Parameter
from firstrung.numerics.threads import thread_map
from firstrung.tip.field.giants import COLUMNS, Giants
from firstrung.tip.field.likelihood import OFFSET, tip_parameters
from firstrung.tip.populations.model import (
    ERROR_SCALE,
    NUISANCES,
    POPULATIONS,
    Model,
    colour_parameter,
)
from firstrung.tip.populations.normalisation import Normalisation
from firstrung.tip.populations.numerator import star_terms
from firstrung.tip.populations.terms import BRANCH

# The parameter of each entry of the kernels' gradient, but for the values themselves.
_NAMES = [
    name
    for population in POPULATIONS
    for name in (
        *LUMINOSITY_PARAMETERS,
        *(colour_parameter(population, field) for field in BRANCH[4:]),
        OFFSET,
        "error_scale",
    )
] + list(MilkyWay._fields)


class PopulationsLikelihood:
    """ln L per mag, mas and mag of colour, given each star's errors and direction.

    `giants` are loaded with `model="populations"`.
    """

    def __init__(self, giants: Giants) -> None:
        if giants.limits is None:
            raise InputError('these giants were not loaded with model="populations"')
        self.selection, stars = giants.selection, giants.stars
        columns = [stars[name] for name in COLUMNS[:4]]
        columns += [log_excess(stars["colour"]), giants.directions]
        self._stars = np.ascontiguousarray(np.column_stack(columns))
        count = min(64, 2 * math.ceil(len(self) / 2000))
        size = math.ceil(len(self) / count)
        self._chunks = [slice(i, i + size) for i in range(0, len(self), size)]
        self._normalisation = Normalisation(
            self._stars, self.selection, giants.limits, self._chunks
        )

    def __len__(self) -> int:
        return len(self._stars)

    def __call__(self, values: Mapping[str, float]) -> tuple[float, dict[str, float]]:
        """ln L, and its derivative by each parameter in `values`."""
        ln_p, slopes = self._evaluate(values)
        gradient = dict.fromkeys(values, 0.0)
        for name, slope in zip(_NAMES, slopes.tolist(), strict=True):
            if name in gradient:
                gradient[name] += slope
        return float(ln_p.sum()), gradient

    def per_star(self, values: Mapping[str, float]) -> NDArray[np.float64]:
        return self._evaluate(values)[0]

    def ln_normalisations(self, values: Mapping[str, float]) -> NDArray[np.float64]:
        ln_n = np.empty(len(self))
        self._normalisation(Model.of(values), ln_n)
        return ln_n

    def parameters(self, *, offset: bool = False) -> dict[str, Parameter]:
        """The model's parameters, with or without the parallax offset."""
        own = {name: parameter for name, (parameter, _) in NUISANCES.items()}
        own = {"error_scale": ERROR_SCALE, **own}
        return tip_parameters(self.selection, len(self), own, offset)

    def _evaluate(self, values: Mapping[str, float]) -> tuple[NDArray, NDArray]:
        # The kernels size their arrays from the parameters, and check no index.
        if not math.isfinite(sum(values.values())) or values["error_scale"] <= 0:
            raise InputError(f"these parameters are not a model: {dict(values)}")
        model = Model.of(values)
        ln_p, ln_n = np.empty((2, len(self)))
        parts = thread_map(
            lambda rows: star_terms(self._stars[rows], model, ln_p[rows]), self._chunks
        )
        *above, below = (
            np.r_[by_branch[:, 1:].ravel(), by_galaxy]
            for by_branch, by_galaxy in (*parts, self._normalisation(model, ln_n))
        )
        return ln_p - ln_n, sum(above) - below
