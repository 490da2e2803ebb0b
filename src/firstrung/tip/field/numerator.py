"""P(ϖ, m), the unnormalised density of one star (Li et al. 2022, Eq. 4).

The integral over absolute magnitude is `smeared`. What remains is one integral over
distance modulus, on panels that follow the star's parallax and that move with the tip.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.density import density_of, reach_of
from firstrung.branch.luminosity import LN_10, Shape, smeared, smeared_afar
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.quadrature import unit_rule
from firstrung.numerics.vector_math import exp, log

# ln D per magnitude of distance modulus.
LN_DISTANCE = LN_10 / 5
# Beyond this many e-folding lengths of the density law no star is left.
REACHES = 32.0

_NODES, _WEIGHTS = unit_rule(8)
# Panel edges, nearest first: in parallax errors, then in magnitude errors from the tip.
_PARALLAX_EDGES = np.array([6.5, 1.8, -1.5, -5.8])
_TIP_EDGES = np.array([-4.9, 0.0, 4.9])
_WIDEST_PANEL = 1.8
EDGES = len(_PARALLAX_EDGES) + len(_TIP_EDGES)
MOST_NODES = 8 * 48


@kernel
def star_terms(
    stars: NDArray, shape: Shape, law: Any, offset: float, ln_p: NDArray
) -> NDArray[np.float64]:
    """Fill `ln_p`, and return the gradient of its sum.

    `stars` has a row a star: mag, mag_error, parallax, parallax_error, sin_b. The
    gradient is by tip, alpha, beta, gamma, parallax offset and the law's parameters.
    """
    gradient = np.zeros(8)
    edges = np.empty(EDGES)
    moduli, weights = np.empty(MOST_NODES), np.empty(MOST_NODES)
    distances, lights = np.empty(MOST_NODES), np.empty(5 * MOST_NODES)
    for star in range(len(stars)):
        mag, mag_error = stars[star, 0], stars[star, 1]
        parallax, parallax_error = stars[star, 2] - offset, stars[star, 3]
        sin_b = stars[star, 4]
        reach = REACHES * reach_of(law, sin_b)
        place_edges(mag - shape[0], mag_error, parallax, parallax_error, reach, edges)
        count = place_nodes(edges, _WIDEST_PANEL, moduli, weights)
        fill_distances(moduli, count, distances)
        fill_lights(mag, mag_error, moduli, count, shape, lights)

        total = by_tip = by_alpha = by_beta = by_gamma = by_offset = 0.0
        by_first = by_second = by_third = 0.0
        for node in range(count):
            distance, luminosity = distances[node], light_at(lights, node)
            z = (parallax - 1 / distance) / parallax_error
            weight = weights[node] * distance * distance * distance * exp(-0.5 * z * z)
            density = density_of(law, distance, sin_b)
            place, light = weight * density[0], weight * luminosity[0]
            total += place * luminosity[0]
            by_tip += place * luminosity[1]
            by_alpha += place * luminosity[2]
            by_beta += place * luminosity[3]
            by_gamma += place * luminosity[4]
            by_offset += place * luminosity[0] * z
            by_first += light * density[1]
            if len(law) > 1:
                by_second += light * density[2]
                by_third += light * density[3]

        total = max(total, 1e-300)
        ln_p[star] = log(total / (math.sqrt(2 * math.pi) * parallax_error))
        by_offset /= parallax_error
        sums = (by_tip, by_alpha, by_beta, by_gamma, by_offset)
        for index, value in enumerate(sums + (by_first, by_second, by_third)):  # noqa: RUF005
            gradient[index] += value / total
    return gradient


@inline
def fill_distances(moduli: NDArray, count: int, distances: NDArray) -> None:
    """In a loop of their own, so that the rest does not wait for each in turn."""
    for node in range(count):
        distances[node] = exp(LN_DISTANCE * (moduli[node] - 10))


@inline
def fill_lights(
    mag: float, error: float, moduli: NDArray, count: int, shape: Shape, lights: NDArray
) -> None:
    """`smeared` at each of the ascending `moduli`; in full only on the tip's panels."""
    reach = error * (_TIP_EDGES[-1] + max(abs(shape[1]), abs(shape[3])) * error)
    nearer = farther = 0
    for node in range(count):
        _put(lights, node, smeared_afar(mag - moduli[node], error, shape))
        nearer += mag - moduli[node] > shape[0] + reach
        farther += mag - moduli[node] < shape[0] - reach
    first, last = nearer - nearer % len(_NODES), count - farther + farther % len(_NODES)
    for node in range(np.uint64(first), np.uint64(last)):
        _put(lights, node, smeared(mag - moduli[node], error, shape))


@inline
def _put(lights: NDArray, node: int, terms: Any) -> None:
    for term in range(5):
        lights[np.uint64(term * MOST_NODES) + np.uint64(node)] = terms[term]


@inline
def light_at(lights: NDArray, node: int) -> Any:
    return (
        lights[node],
        lights[MOST_NODES + node],
        lights[2 * MOST_NODES + node],
        lights[3 * MOST_NODES + node],
        lights[4 * MOST_NODES + node],
    )


@inline
def place_edges(
    tip_modulus: float,
    mag_error: float,
    parallax: float,
    parallax_error: float,
    reach: float,
    edges: NDArray,
) -> None:
    """Fill `edges` with ascending distance moduli."""
    parallax = max(parallax, 0.0)
    smallest = 1 / (1 / (parallax + parallax_error) + reach)
    for index in range(len(_PARALLAX_EDGES)):
        edge = max(parallax + _PARALLAX_EDGES[index] * parallax_error, smallest)
        edges[index] = 10 - log(edge) / LN_DISTANCE
    nearest, farthest = edges[0], edges[len(_PARALLAX_EDGES) - 1]
    for index in range(len(_TIP_EDGES)):
        edge = min(max(tip_modulus + _TIP_EDGES[index] * mag_error, nearest), farthest)
        # An insertion sort with no branch to mispredict.
        for place in range(len(_PARALLAX_EDGES) + index):
            edges[place], edge = min(edges[place], edge), max(edges[place], edge)
        edges[len(_PARALLAX_EDGES) + index] = edge


@inline
def place_nodes(
    edges: NDArray, widest: float, moduli: NDArray, weights: NDArray
) -> int:
    """Fill the panels between `edges` with nodes, and return how many."""
    count = 0
    widest = max(widest, (edges[-1] - edges[0]) / 32)
    for index in range(len(edges) - 1):
        gap = edges[index + 1] - edges[index]
        panels = math.ceil(gap / widest)
        for panel in range(panels):
            width = gap / panels
            start = edges[index] + panel * width
            for node in range(len(_NODES)):
                moduli[np.uint64(count + node)] = start + width * _NODES[node]
                weights[np.uint64(count + node)] = width * _WEIGHTS[node]
            count += len(_NODES)
    return count
