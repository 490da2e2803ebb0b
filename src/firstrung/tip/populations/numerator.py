"""The unnormalised density of one star in magnitude, colour and parallax.

It is one integral over distance modulus, on the panels of `tip.field.numerator`.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.colour import ColourLaw
from firstrung.branch.milky_way import (
    FARTHEST,
    NO_SLOPES,
    densities,
    direction_in,
    with_slopes,
)
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.vector_math import exp, log
from firstrung.tip.field.numerator import (
    EDGES,
    MOST_NODES,
    fill_distances,
    fill_lights,
    light_at,
    place_edges,
    place_nodes,
)
from firstrung.tip.populations.model import Model
from firstrung.tip.populations.terms import (
    NO_TERMS,
    TERMS,
    added,
    branch_terms,
    centre_at_tip,
    centre_from_tip,
    place_on_branch,
)

# A colour fixes a halo giant's luminosity to about a quarter of a magnitude.
_WIDEST_PANEL = 0.9


@kernel
def star_terms(
    stars: NDArray, model: Model, ln_p: NDArray
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Fill `ln_p`, and return the gradient of its sum in two parts.

    `stars` has a row a star: mag, mag_error, parallax, parallax_error, `log_excess` of
    the colour, and its row of `directions`. The first part has a row a population:
    TERMS, then the derivatives by the offset and the error scale. The second is by the
    fields of `MilkyWay`.
    """
    shape, galaxy, disc, halo, offset, error_scale = model
    by_branch, by_galaxy = np.zeros((2, TERMS + 2)), np.zeros(len(galaxy))
    edges, moduli, weights = np.empty(EDGES), np.empty(MOST_NODES), np.empty(MOST_NODES)
    distances, lights = np.empty(MOST_NODES), np.empty(5 * MOST_NODES)
    disc_centre, halo_centre = centre_at_tip(disc), centre_at_tip(halo)
    for star in range(len(stars)):
        mag, mag_error = stars[star, 0], stars[star, 1]
        parallax, error = stars[star, 2] - offset, stars[star, 3] * error_scale
        colour, direction = stars[star, 4], direction_in(stars[star])
        place_edges(mag - shape[0], mag_error, parallax, error, FARTHEST, edges)
        count = place_nodes(edges, _WIDEST_PANEL, moduli, weights)
        fill_distances(moduli, count, distances)
        fill_lights(mag, mag_error, moduli, count, shape, lights)

        of_disc = of_halo = NO_TERMS
        of_galaxy, by_z, by_z_squared = NO_SLOPES, 0.0, 0.0
        for node in range(count):
            distance, light = distances[node], light_at(lights, node)
            z = (parallax - 1 / distance) / error
            shell = weights[node] * distance * distance * distance
            in_disc, in_halo, slopes = densities(galaxy, distance, direction)
            place = place_on_branch(mag - moduli[node] - shape[0], mag_error)
            sharpening = exp(disc.narrowing * place[0])
            first = _terms(place, light, disc, colour - disc_centre, sharpening, z)
            second = _terms(place, light, halo, colour - halo_centre, sharpening, z)
            of_disc = added(of_disc, first, shell * in_disc)
            of_halo = added(of_halo, second, shell * in_halo)
            in_disc, in_halo = shell * in_disc * first[0], shell * in_halo * second[0]
            by_z += (in_disc + in_halo) * z
            by_z_squared += (in_disc + in_halo) * z * z
            of_galaxy = with_slopes(of_galaxy, slopes, in_disc, in_halo)

        total = max(of_disc[0] + of_halo[0], 1e-280)
        ln_p[star] = log(total / (2 * math.pi * error)) - colour
        for term in range(TERMS):
            by_branch[0, term] += of_disc[term] / total
            by_branch[1, term] += of_halo[term] / total
        by_branch[0, TERMS] += by_z / total / error
        by_branch[0, TERMS + 1] += (by_z_squared / total - 1) / error_scale
        for index, value in enumerate(of_galaxy):
            by_galaxy[index] += value / total
    return by_branch, by_galaxy


@inline
def _terms(
    place: Any, light: Any, law: ColourLaw, colour: float, sharpening: float, z: float
) -> Any:
    """`branch_terms` for the Gaussians in colour and parallax, which share an exp."""
    precision = sharpening / law.width
    pull = (colour - centre_from_tip(law, place)) * precision
    both = precision * exp(max(-0.5 * (pull * pull + z * z), -400.0))
    by_centre, by_ln_width = both * pull * precision, both * (pull * pull - 1)
    return branch_terms(place, light, law, both, by_centre, by_ln_width)
