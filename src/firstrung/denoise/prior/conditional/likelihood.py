"""The likelihood of measured parallaxes under log-normal mixtures, and its slopes."""

from typing import NamedTuple

import numpy as np

from firstrung.denoise.prior.conditional.integrals import (
    densities_at,
    shares_above,
    single,
)
from firstrung.denoise.prior.conditional.network import Singles
from firstrung.numerics.compiled import kernel
from firstrung.numerics.vector_math import log
from firstrung.xd.mixture import Floats

# The share of parallaxes that are spurious, and so say nothing of the prior.
_SPURIOUS = 4e-5


class LogNormals(NamedTuple):
    """Each star's prior: weights, and means and widths in ln(ϖ / mas), all (C, N)."""

    weights: Singles
    means: Singles
    widths: Singles


class Likelihood(NamedTuple):
    """ln L of each star, and its slopes: (C, N) in each ln weight, mean and ln width,
    and (N,) in ln error."""

    log: Singles
    by_weight: Singles
    by_mean: Singles
    by_width: Singles
    by_error: Singles


def likelihood(
    prior: LogNormals, parallax: Singles, error: Singles, edges: Singles | None = None
) -> Likelihood:
    """With the `edges` of `ParallaxCuts`, it is that of a star which passed them."""
    terms = densities_at(prior.means, prior.widths, parallax, error)
    found = _summed(terms, prior, _SPURIOUS / (error + np.abs(parallax)))
    if edges is not None and np.isfinite(edges[:, 0]).any():
        kept = _shares_kept(prior, edges, error).astype(single)
        cut = _summed(kept, prior, np.full(len(error), _SPURIOUS, single))
        return Likelihood(*(a - b for a, b in zip(found, cut, strict=True)))
    return Likelihood(*found)


@kernel
def _summed(terms: Singles, prior: LogNormals, total: Singles) -> tuple[Singles, ...]:
    """A `Likelihood`, in place of the log-normals' `terms` and the spurious `total`."""
    count, by_error = len(total), np.zeros(len(total), single)
    for c in range(len(prior.weights)):
        for n in range(count):
            total[n] += prior.weights[c, n] * terms[0, c, n]
    for c in range(len(prior.weights)):
        for term in range(4):
            for n in range(count):
                terms[term, c, n] *= prior.weights[c, n] / total[n]
        for n in range(count):
            terms[1, c, n] /= prior.widths[c, n]
            by_error[n] += terms[3, c, n]
    for n in range(count):
        total[n] = log(np.float64(total[n]))
    return total, terms[0], terms[1], terms[2], by_error


def _shares_kept(prior: LogNormals, edges: Singles, error: Singles) -> Floats:
    def above(edge: Singles) -> Floats:
        if np.isfinite(edge[0]):
            return shares_above(prior.means, prior.widths, edge.copy(), error)
        return whole * (edge[0] < 0)

    whole = np.zeros((4, *prior.means.shape))
    whole[0] = 1
    return above(edges[1]) - above(edges[2]) + (whole - above(edges[0]))
