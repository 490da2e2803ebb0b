"""A model's parameters: their bounds, and priors on them."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from firstrung.errors import InputError
from firstrung.settings import without_unit


@dataclass(frozen=True)
class Parameter:
    """Where a search starts, and its bounds.

    `scale` is a rough statistical error, which conditions the search. A parameter that
    is `logarithmic` is searched in its natural logarithm, and `scale` is in that too.
    A Quantity given for it is converted to `unit`. If it `mimics` another parameter,
    the likelihood can have two ridges while both are free.
    """

    start: float
    low: float
    high: float
    scale: float
    logarithmic: bool = False
    unit: str = ""
    mimics: str | None = None


@dataclass(frozen=True)
class GaussianPrior:
    """A joint Gaussian prior on the named parameters."""

    names: Sequence[str]
    mean: Sequence[float]
    covariance: Sequence[Sequence[float]]

    def __call__(self, values: Mapping[str, float]) -> tuple[float, dict[str, float]]:
        """ln prior, zero at its peak, and its gradient."""
        offset = np.array([values[name] for name in self.names]) - np.array(self.mean)
        slope = -np.linalg.solve(np.asarray(self.covariance), offset)
        return float(offset @ slope) / 2, dict(zip(self.names, slope, strict=True))


def checked_values(
    values: Mapping[str, float], parameters: Mapping[str, Parameter]
) -> dict[str, float]:
    """Plain numbers. Refuses an unknown name, and a value outside its bounds."""
    checked = {}
    for name, value in values.items():
        if name not in parameters:
            guess = difflib.get_close_matches(name.lower(), parameters, 1)
            hint = f" (did you mean {guess[0]}?)" if guess else ""
            raise InputError(
                f"no parameter is named {name!r}{hint}; this model has "
                f"{', '.join(parameters)}"
            )
        value = checked[name] = float(without_unit(value, parameters[name].unit))
        low, high = parameters[name].low, parameters[name].high
        if not low <= value <= high:
            raise InputError(f"{name} = {value:g} is outside {low:g} to {high:g}")
    return checked
