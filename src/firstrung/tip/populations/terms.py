"""One population's giant branch at one point, with its derivatives, inside a kernel."""

import math
from typing import Any

from firstrung.branch.colour import LOGISTIC, ColourLaw, reddening
from firstrung.numerics.compiled import inline
from firstrung.numerics.vector_math import exp
from firstrung.tip.populations.model import COLOUR_FIELDS

# What the terms after the first are derivatives by.
BRANCH = ("tip", "alpha", "beta", "gamma", *COLOUR_FIELDS)
TERMS = 1 + len(BRANCH)
NO_TERMS = (0.0,) * TERMS


@inline
def centre_at_tip(law: ColourLaw) -> float:
    return math.log(law.colour - law.bluest)


@inline
def place_on_branch(x: float, mag_error: float) -> Any:
    """Where a star of x = M − tip is on the branch.

    Returns how far it is below the tip, how far above it, the share of the step in
    colour that it has taken, and that share's derivative by the tip.
    """
    rate = LOGISTIC / mag_error
    taken = 1 / (1 + exp(min(max(rate * x, -60.0), 60.0)))
    return max(x, 0.0), max(-x, 0.0), taken, rate * taken * (1 - taken)


@inline
def centre_from_tip(law: ColourLaw, place: Any) -> float:
    return reddening(law, place[0], place[1]) + law.step * place[2]


@inline
def branch_terms(
    place: Any,
    light: Any,
    law: ColourLaw,
    colour: float,
    by_centre: float,
    by_ln_width: float,
) -> Any:
    """The luminosity function times a factor for colour, then derivatives by BRANCH.

    Args:
        place: What `place_on_branch` gives.
        light: What `smeared` gives.
        colour: The factor, and then its derivatives by the two of `ColourLaw.track`.
    """
    below, above, taken, taken_by_tip = place
    by_centre, by_ln_width = light[0] * by_centre, light[0] * by_ln_width
    falling = (law.slope - 2 * law.bend * below) * by_centre
    by_tip = falling + law.narrowing * by_ln_width
    by_tip = by_tip if below > 0 else law.slope_above * by_centre
    return (
        colour * light[0],
        colour * light[1] + by_tip + law.step * taken_by_tip * by_centre,
        colour * light[2],
        colour * light[3],
        colour * light[4],
        by_centre / (law.colour - law.bluest),
        -by_centre * below,
        by_centre * below * below,
        by_centre * above,
        by_ln_width / law.width,
        -by_ln_width * below,
        by_centre * taken,
    )


@inline
def added(sums: Any, terms: Any, weight: float) -> Any:
    """sums + weight × terms. A tuple stays in registers, and its loop vectorises."""
    return (
        sums[0] + weight * terms[0],
        sums[1] + weight * terms[1],
        sums[2] + weight * terms[2],
        sums[3] + weight * terms[3],
        sums[4] + weight * terms[4],
        sums[5] + weight * terms[5],
        sums[6] + weight * terms[6],
        sums[7] + weight * terms[7],
        sums[8] + weight * terms[8],
        sums[9] + weight * terms[9],
        sums[10] + weight * terms[10],
        sums[11] + weight * terms[11],
    )
