"""The parameters that a user may hold or give priors: the tip and the shape."""

import math
from collections.abc import Mapping

from firstrung.branch.typical import SLOPE
from firstrung.errors import InputError
from firstrung.fitting.parameters import Parameter, checked_values
from firstrung.settings import without_unit
from firstrung.tip.galaxy.settings import MAX_BOOTSTRAP

# Mean and standard deviation, by parameter.
Priors = Mapping[str, tuple[float, float]]

SHAPE = ("alpha", "beta", "gamma")
PARAMETERS = {
    "tip": Parameter(25.0, -90.0, 90.0, 0.02, unit="mag"),
    "alpha": Parameter(SLOPE, -2.0, 3.0, 0.03),
    "beta": Parameter(0.5, 0.0, 2.5, 0.05),
    "gamma": Parameter(SLOPE, -2.0, 4.0, 0.1, mimics="beta"),
}


def checked_shape(
    fixed: Mapping[str, float] | None, priors: Priors, bootstrap: int | None
) -> tuple[dict[str, float], Priors]:
    """The held values as plain numbers, and the priors on what is not held."""
    if bootstrap and not 10 <= bootstrap <= MAX_BOOTSTRAP:
        raise InputError(f"bootstrap = {bootstrap} is outside 10 to {MAX_BOOTSTRAP:,}")
    held = checked_values(fixed or {}, PARAMETERS)
    means = checked_values({n: mean for n, (mean, _) in priors.items()}, PARAMETERS)
    widths = {n: without_unit(priors[n][1], PARAMETERS[n].unit) for n in means}
    for name, width in widths.items():
        if not 0 < width < math.inf:
            raise InputError(f"the prior on {name} needs a positive width")
    return held, {
        name: (means[name], widths[name]) for name in means if name not in held
    }
