"""N, each star's own normalisation over the selection.

N = Σ_k ∫ ρ_k D³ T_k dμ, where T_k(μ; σ_m, σ_ϖ) is the number of population k's giants
at the distance modulus μ that pass every cut. T does not depend on the direction, so it
is tabulated once over the two errors. Each star then takes one short sum over μ.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.colour import ColourLaw, log_excess
from firstrung.branch.luminosity import smeared
from firstrung.branch.milky_way import (
    FARTHEST,
    NO_SLOPES,
    MilkyWay,
    densities,
    direction_in,
    with_slopes,
)
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.quadrature import ChebyshevAxis, CubicAxis, unit_rule
from firstrung.numerics.threads import thread_map
from firstrung.numerics.vector_math import exp, log
from firstrung.sample.nominal import nominal_parallax
from firstrung.sample.selection import Selection
from firstrung.tip.field.normalisation import chance_between
from firstrung.tip.field.numerator import LN_DISTANCE, place_nodes
from firstrung.tip.populations.limits import Limits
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

_NODES, _WEIGHTS = unit_rule(8)
_WIDEST_PANEL = 1.2
# A table is a row of this length for each term. With it a constant, the compiler sees
# that rows do not overlap, and vectorises the loops that fill them.
_ROW = 8 * 48
_COLOUR_STEPS = 256


class Normalisation:
    """ln N for a fixed set of stars, as a function of the model.

    `stars` is as for `numerator.star_terms`, and `chunks` are slices of it.
    """

    def __init__(
        self, stars: NDArray, selection: Selection, limits: Limits, chunks: list[slice]
    ) -> None:
        self._selection, self._stars, self._chunks = selection, stars, chunks
        self._variances = ChebyshevAxis(
            stars[:, 1] ** 2, 0, _variance_nodes(stars[:, 1])
        )
        self._by_variance = self._variances.weights(slice(None))
        cuts = limits.parallax
        step = 0.06 if cuts.least_ratio else 0.2
        self._errors = CubicAxis(np.log(stars[:, 3]), step)
        errors = np.exp(self._errors.nodes)
        self._parallaxes = np.vstack([errors, cuts.edges(errors)[1:]])
        self._sharp = np.array([*filter(None, [cuts.least, cuts.greatest])])
        mags = np.linspace(*selection.mag_range, _COLOUR_STEPS + 1)
        reddest = np.maximum(limits.reddest(mags), limits.colour_range[0])
        self._colours = float(log_excess(limits.colour_range[0])), log_excess(reddest)

    def __call__(self, model: Model, ln_n: NDArray) -> tuple[NDArray, NDArray]:
        """Fill `ln_n`, and return the gradient of its sum as `star_terms` does."""
        moduli, weights = self._moduli(model)
        ranges = self._selection.mag_range, self._selection.abs_range
        cuts = ranges, self._parallaxes, *self._colours
        tables = np.array(
            thread_map(
                lambda variance: _tabulate(moduli, math.sqrt(variance), model, *cuts),
                self._variances.nodes,
            )
        )
        distances = 10 ** (0.2 * moduli - 2)
        tables *= weights * distances**3
        counts = np.ascontiguousarray(tables[:, :, :, 0])

        def part(rows: slice) -> tuple[NDArray, NDArray]:
            errors = self._errors.first[rows], self._errors.weights[rows]
            stars = self._stars[rows], self._by_variance[rows], *errors
            return _sum_over_stars(*stars, counts, distances, model.galaxy, ln_n[rows])

        by_counts, by_galaxy = map(
            sum, zip(*thread_map(part, self._chunks), strict=True)
        )
        return np.einsum("abktj,abkj->kt", tables, by_counts), np.asarray(by_galaxy)

    def _moduli(self, model: Model) -> tuple[NDArray, NDArray]:
        """Panels that end where the tip, or a cut in M, meets an end of the window.

        The tip only cuts panels in two. If it set their number, ln N would jump.
        """
        mags = np.array(self._selection.mag_range)
        brightest, faintest = self._selection.abs_range
        corners = np.sort(np.subtract.outer(mags, [brightest, faintest]).flat)
        blur = 6 * model.error_scale * self._parallaxes[0, -2] + abs(model.offset)
        largest = nominal_parallax(mags[0], faintest) + blur
        nearest = (
            10 - 5 * math.log10(largest) - 4 * math.sqrt(self._variances.nodes[-1])
        )
        farthest = max(10 + 5 * math.log10(FARTHEST), corners[-1] + 2)
        ends = [nearest, *corners, corners[-1] + 1.5]
        parts = [
            np.linspace(low, high, math.ceil((high - low) / _WIDEST_PANEL), False)
            for low, high in pairwise(ends)
        ]
        edges = np.concatenate([*parts, np.linspace(ends[-1], farthest, 3)])
        # A cut on parallax ends the stars within a few errors.
        error = model.error_scale * np.median(self._parallaxes[0])
        cuts = self._sharp[:, None] - model.offset + error * np.array([-4, -1, 1, 4])
        cuts = 10 - 5 * np.log10(cuts[cuts > 0])
        cuts = np.r_[cuts, mags - model.shape[0]]
        edges = np.unique(np.r_[edges, cuts.clip(nearest, farthest)])
        widths = np.diff(edges)[:, None]
        return (edges[:-1, None] + widths * _NODES).ravel(), (widths * _WEIGHTS).ravel()


def _variance_nodes(mag_errors: NDArray) -> int:
    """Few: N is nearly linear in the magnitudes' variance, and hardly follows it."""
    spread = np.ptp(mag_errors**2)
    return 1 if spread < 1e-4 else math.ceil(1.5 + 6 * math.sqrt(spread))


@kernel
def _tabulate(
    moduli: NDArray,
    mag_error: float,
    model: Model,
    ranges: Any,
    parallaxes: NDArray,
    bluest: float,
    reddest: NDArray,
) -> NDArray[np.float64]:
    """T and its derivatives, of shape (σ_ϖ, population, term, μ).

    Args:
        ranges: Of magnitude and of nominal absolute magnitude.
        parallaxes: Rows of quoted errors, and the least and greatest parallax kept.
        bluest: The `log_excess` of the bluest colour kept.
        reddest: Likewise, at even steps over the range of magnitude.
    """
    shape, _, disc, halo, offset, error_scale = model
    (bright, faint), (brightest, faintest) = ranges
    errors = parallaxes[0] * error_scale
    table = np.zeros((len(errors), 2, TERMS + 2, len(moduli)))
    mags, weights, red, least = np.empty((4, _ROW))
    light, chance = np.empty(2 * TERMS * _ROW), np.empty(3 * _ROW)
    window_ratio = exp(LN_DISTANCE * (faintest - brightest))
    for j in range(len(moduli)):
        parallax = exp(LN_DISTANCE * (10 - moduli[j])) + offset
        tip = moduli[j] + shape[0]
        edges = _edges(tip, mag_error, parallax, errors[0], errors[-1], ranges)
        count = place_nodes(edges, _WIDEST_PANEL, mags, weights)
        for n in range(count):
            place = (mags[n] - bright) / (faint - bright) * (len(reddest) - 1)
            step = min(int(place), len(reddest) - 2)
            red[n] = reddest[step] + (place - step) * (
                reddest[step + 1] - reddest[step]
            )
        for n in range(count):
            least[n] = exp(LN_DISTANCE * (brightest - mags[n] + 10))
        for k in range(2):
            law = halo if k else disc
            centre, rows = centre_at_tip(law), light[k * TERMS * _ROW :]
            for n in range(count):
                luminous = smeared(mags[n] - moduli[j], mag_error, shape)
                kept = bluest - centre, red[n] - centre
                on_branch = place_on_branch(mags[n] - tip, mag_error)
                _store(_kept_terms(on_branch, luminous, law, kept), rows, n)

        for b in range(len(errors)):
            error, floor, ceiling = errors[b], parallaxes[1, b], parallaxes[2, b]
            for n in range(count):
                low = max(least[n], floor)
                high = max(min(least[n] * window_ratio, ceiling), low)
                share, by_mean, by_ln_error = chance_between(low, high, parallax, error)
                chance[n] = weights[n] * share
                chance[_ROW + n] = weights[n] * by_mean
                chance[2 * _ROW + n] = weights[n] * by_ln_error
            for k in range(2):
                rows = light[k * TERMS * _ROW :]
                sums, by_offset, by_scale = NO_TERMS, 0.0, 0.0
                for n in range(count):
                    sums = added(sums, _stored(rows, n), chance[n])
                    by_offset += rows[n] * chance[_ROW + n]
                    by_scale += rows[n] * chance[2 * _ROW + n]
                for term in range(TERMS):
                    table[b, k, term, j] = sums[term]
                table[b, k, TERMS, j] = by_offset
                table[b, k, TERMS + 1, j] = by_scale / error_scale
    return table


@inline
def _edges(
    tip: float,
    mag_error: float,
    parallax: float,
    least_error: float,
    greatest_error: float,
    ranges: Any,
) -> NDArray[np.float64]:
    """Panel edges in magnitude: at the tip, and where the parallax meets each cut."""
    (bright, faint), cuts = ranges
    edges = np.empty(13)
    edges[0], edges[1], edges[2] = tip - 4.9 * mag_error, tip, tip + 4.9 * mag_error
    middling = math.sqrt(least_error * greatest_error)
    pulls = (7 * greatest_error, 3 * middling, 0.0, -3 * middling, -7 * greatest_error)
    for index in range(len(pulls)):
        modulus = 10 - log(max(parallax + pulls[index], 1e-9)) / LN_DISTANCE
        edges[3 + index], edges[8 + index] = modulus + cuts[0], modulus + cuts[1]
    first, last = max(bright, edges[3]), min(faint, edges[12])
    for index in range(len(edges)):
        edge = min(max(edges[index], first), last)
        for place in range(index):
            edges[place], edge = min(edges[place], edge), max(edges[place], edge)
        edges[index] = edge
    return edges


@inline
def _kept_terms(place: Any, light: Any, law: ColourLaw, kept: Any) -> Any:
    """`branch_terms` for the share of stars whose colour is between the two `kept`."""
    centre = centre_from_tip(law, place)
    width = law.width * exp(-law.narrowing * place[0])
    share, by_centre, by_ln_width = chance_between(kept[0], kept[1], centre, width)
    return branch_terms(place, light, law, share, by_centre, by_ln_width)


@inline
def _store(terms: Any, rows: NDArray, n: int) -> None:
    for term in range(TERMS):
        rows[term * _ROW + n] = terms[term]


@inline
def _stored(rows: NDArray, n: int) -> Any:
    return (
        rows[n],
        rows[_ROW + n],
        rows[2 * _ROW + n],
        rows[3 * _ROW + n],
        rows[4 * _ROW + n],
        rows[5 * _ROW + n],
        rows[6 * _ROW + n],
        rows[7 * _ROW + n],
        rows[8 * _ROW + n],
        rows[9 * _ROW + n],
        rows[10 * _ROW + n],
        rows[11 * _ROW + n],
    )


@kernel
def _sum_over_stars(
    stars: NDArray,
    by_variance: NDArray,
    first_error: NDArray,
    by_error: NDArray,
    counts: NDArray,
    distances: NDArray,
    galaxy: MilkyWay,
    ln_n: NDArray,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Fill `ln_n`; return its sum's gradient by each of `counts`, and by the galaxy."""
    by_counts, by_galaxy = np.zeros_like(counts), np.zeros(len(galaxy))
    size, flat = len(distances), counts.reshape(*counts.shape[:2], -1)
    by_flat = by_counts.reshape(flat.shape)
    kept, density = np.empty(2 * size), np.empty(2 * size)
    disc_kept, halo_kept = kept[:size], kept[size:]
    disc_density, halo_density = density[:size], density[size:]
    for star in range(len(stars)):
        kept[:] = 0
        for a in range(len(counts)):
            for b in range(4):
                weight = by_variance[star, a] * by_error[star, b]
                row = flat[a, first_error[star] + b]
                for j in range(2 * size):
                    kept[j] += weight * row[j]

        total, sums, direction = 0.0, NO_SLOPES, direction_in(stars[star])
        for j in range(size):
            disc, halo, slopes = densities(galaxy, distances[j], direction)
            disc_density[j], halo_density[j] = disc, halo
            disc, halo = disc * disc_kept[j], halo * halo_kept[j]
            total += disc + halo
            sums = with_slopes(sums, slopes, disc, halo)
        total = max(total, 1e-200)
        ln_n[star] = log(total)
        for index, value in enumerate(sums):
            by_galaxy[index] += value / total

        for a in range(len(counts)):
            for b in range(4):
                weight = by_variance[star, a] * by_error[star, b] / total
                row = by_flat[a, first_error[star] + b]
                for j in range(2 * size):
                    row[j] += weight * density[j]
    return by_counts, by_galaxy
