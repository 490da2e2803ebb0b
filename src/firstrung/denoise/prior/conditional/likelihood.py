"""The likelihood of measured parallaxes under log-normal mixtures, and its slopes."""

from typing import NamedTuple

import numpy as np

from firstrung.denoise.prior.conditional.integrals import densities_at, shares_above
from firstrung.denoise.prior.conditional.network import Singles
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
    terms = prior.weights * densities_at(prior.means, prior.widths, parallax, error)
    total = terms[0].sum(axis=0) + _SPURIOUS / (error + np.abs(parallax))
    terms /= total
    if edges is not None:
        kept = prior.weights * _shares_kept(prior, edges, error)
        share = kept[0].sum(axis=0) + np.float32(_SPURIOUS)
        terms -= kept / share
        total /= share
    by_mean, by_error = terms[1] / prior.widths, terms[3].sum(axis=0)
    return Likelihood(np.log(total), terms[0], by_mean, terms[2], by_error)


def _shares_kept(prior: LogNormals, edges: Singles, error: Singles) -> Floats:
    def above(edge: Singles) -> Floats:
        if np.isfinite(edge[0]):
            return shares_above(prior.means, prior.widths, edge.copy(), error)
        return whole * (edge[0] < 0)

    whole = np.array([1.0, 0, 0, 0])[:, None, None]
    return above(edges[1]) - above(edges[2]) + (whole - above(edges[0]))
