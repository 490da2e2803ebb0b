"""A model's parameters: their bounds, and priors on them."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from firstrung.errors import InputError


@dataclass(frozen=True)
class Parameter:
    """Where a search starts, and its bounds.

    `scale` is a rough statistical error, which conditions the search. A parameter that
    is `logarithmic` is searched in its natural logarithm, and `scale` is in that too.
    """

    start: float
    low: float
    high: float
    scale: float
    logarithmic: bool = False


@dataclass(frozen=True)
class GaussianPrior:
    """A joint Gaussian prior on the named parameters."""

    names: Sequence[str]
    mean: ArrayLike
    covariance: ArrayLike

    def __call__(self, values: Mapping[str, float]) -> tuple[float, dict[str, float]]:
        """ln prior, zero at its peak, and its gradient."""
        offset = np.array([values[name] for name in self.names]) - np.array(self.mean)
        slope = -np.linalg.solve(np.asarray(self.covariance), offset)
        return float(offset @ slope) / 2, dict(zip(self.names, slope, strict=True))


def check_fixed(
    fixed: Mapping[str, float], parameters: Mapping[str, Parameter]
) -> None:
    """Refuse an unknown name, and a value outside the model's bounds."""
    for name, value in fixed.items():
        if name not in parameters:
            guess = difflib.get_close_matches(name.lower(), parameters, 1)
            hint = f" (did you mean {guess[0]}?)" if guess else ""
            raise InputError(
                f"no parameter is named {name!r}{hint}; this model has "
                f"{', '.join(parameters)}"
            )
        low, high = parameters[name].low, parameters[name].high
        if not low <= value <= high:
            raise InputError(f"{name} = {value:g} is outside {low:g} to {high:g}")
