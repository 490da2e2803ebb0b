"""Posteriors under the default prior, as mixtures of Gaussians in ln parallax."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from firstrung.denoise.posterior.batch import Batch
from firstrung.denoise.prior.conditional.integrals import (
    BLUR,
    CORE_VARIANCE,
    NODE_WEIGHTS,
    NODES,
    TAIL_SHARE,
    TAIL_VARIANCE,
)
from firstrung.denoise.prior.conditional.model import ConditionalPrior, Prediction
from firstrung.denoise.screening import (
    FAILED_CHECK,
    OUTSIDE_PRIOR,
    TOO_DISTANT,
    Flags,
    column,
    flags_for,
    has_parallax,
    known,
)
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.sphere import galactic_sine
from firstrung.numerics.vector_math import exp, log
from firstrung.xd.mixture import Floats

_STARS_A_PREDICTION, _STARS_A_BATCH = 2048, 128
_NEGLIGIBLE = 1e-6
_DISC_LENGTH, _DISC_HEIGHT = 2.6, 1.0  # kpc
_UNMEASURED = 1e6  # mas
# However many stars show a parallax of under this many shared errors, it may be zero.
_LEAST_SHARED_ERRORS = 3


def screen(stars: pd.DataFrame, prior: ConditionalPrior) -> Flags:
    """What each row lacks, or "". Only without its parallax has it no posterior."""
    usable = {name: known(stars, name) for name in ("parallax", "parallax_error")}
    if "mag" in prior.predictors.used:
        usable["mag"] = known(stars, "mag")
    if colours := prior.colours:
        usable[colours[0]] = np.any([known(stars, name) for name in colours], axis=0)
    return flags_for(stars, usable)


def batches(
    stars: pd.DataFrame, prior: ConditionalPrior, flags: Flags, *, measured: bool
) -> Iterator[Batch]:
    """The posteriors of the rows that have one. `flags` is filled meanwhile."""
    flags[:] = screen(stars, prior)
    if not len(rows := np.flatnonzero(has_parallax(stars))):
        return
    table = stars if len(rows) == len(stars) else stars.iloc[rows]
    seen, shared = prior.see(table), column(table, "shared_error")
    parallax = column(table, "parallax") - column(table, "zero_point")
    sin_b = np.ones(len(rows))
    if "position" in prior.predictors.used:
        signed = galactic_sine(column(table, "ra"), column(table, "dec"))
        sin_b = np.fmin(np.abs(signed), 1)
    # A star that the prior's own table would have lost, by over an error, to its cut.
    negative, least, greatest = seen.edges + np.array([[1], [-1], [1]]) * seen.error
    cut_away = (parallax > greatest) | ((negative < parallax) & (parallax < least))
    outside = seen.outside | cut_away
    distant = np.zeros(len(rows), bool)
    for first in range(0, len(rows), _STARS_A_PREDICTION):
        part = slice(first, first + _STARS_A_PREDICTION)
        predicted = prior.predict(seen[part])
        if not measured:
            predicted.error[:] = _UNMEASURED
        for some, mixtures, moments in posteriors(
            predicted, parallax[part], shared[part], sin_b[part]
        ):
            outside[part][some] |= moments[:, 2] > 0.5
            in_errors = moments[:, 0] / shared[part][some]
            distant[part][some] = in_errors < _LEAST_SHARED_ERRORS
            yield Batch(rows[part][some], mixtures, moments[:, :2])

    values = dict(zip(prior.predictors.axes, seen.values, strict=True))
    failed = np.zeros(len(rows), bool)
    for one in prior.check.failures if prior.check else ():
        failed |= one.holds(values)
    doubts = {OUTSIDE_PRIOR: outside, FAILED_CHECK: failed, TOO_DISTANT: distant}
    for flag, chosen in doubts.items():
        flags[rows[chosen & (flags[rows] == "")]] = flag


def posteriors(
    predicted: Prediction,
    parallax: Floats,
    shared: Floats | float = 0.0,
    sin_b: Floats | float = 1.0,
) -> Iterator[tuple[slice, Floats, Floats]]:
    """A few stars at a time, with the mixtures and moments that `_condition` gives."""
    priors = np.ascontiguousarray(np.array(predicted.prior, float).T)
    measured = np.column_stack(
        np.broadcast_arrays(parallax, predicted.error, shared, sin_b)
    )
    spare = np.empty((3, _STARS_A_BATCH, 2 * priors.shape[1] * len(NODES)))
    for first in range(0, len(priors), _STARS_A_BATCH):
        some = slice(first, first + _STARS_A_BATCH)
        moments = np.empty((len(priors[some]), 3))
        longest = _condition(priors[some], measured[some], spare, moments)
        yield some, spare[:, : len(moments), :longest].copy(), moments


@inline
def _updated(
    centre: float, blur: float, parallax: float, noise: float
) -> tuple[float, float]:
    """The mean and variance of the product of two Gaussians."""
    trust = blur / (blur + noise)
    return centre + trust * (parallax - centre), trust * noise


@inline
def _nodes(prior: Floats, nodes: Floats) -> int:
    """Fill `nodes` with the weight, centre and variance of each, and count them."""
    count = 0
    for weight, mean, width in prior:
        if weight > _NEGLIGIBLE:
            for j in range(len(NODES)):
                nodes[0, count + j] = weight * NODE_WEIGHTS[j]
                nodes[1, count + j] = mean + width * NODES[j]
                nodes[2, count + j] = (BLUR * width) ** 2
            count += len(NODES)
    centres, blurs = nodes[1], nodes[2]
    for j in range(count):
        centres[j] = exp(centres[j] + 0.5 * blurs[j])
        blurs[j] *= centres[j] * centres[j]
    return count


@inline
def _weigh(nodes: Floats, count: int, parallax: float, noise: float) -> float:
    """Fill `nodes[3:]` with the posterior weights, for the noise's core and tail."""
    weights, centres, blurs = nodes[0], nodes[1], nodes[2]
    cores, tails = nodes[3], nodes[4]
    for j in range(count):
        tails[j] = (parallax - centres[j]) ** 2 / (blurs[j] + TAIL_VARIANCE * noise)
    # Numbers that are not negative sort like their bits, and integers vectorise.
    bits = tails.view(np.int64)
    nearest = bits[0]
    for j in range(count):
        nearest = min(nearest, bits[j])
    least, total = np.int64(nearest).view(np.float64), 0.0
    for j in range(count):
        square = (parallax - centres[j]) ** 2
        core = 1 / (blurs[j] + CORE_VARIANCE * noise)
        tail = 1 / (blurs[j] + TAIL_VARIANCE * noise)
        in_core = exp(max(0.5 * (least - square * core), -300.0)) * math.sqrt(core)
        in_tail = exp(max(0.5 * (least - square * tail), -300.0)) * math.sqrt(tail)
        cores[j] = weights[j] * (1 - TAIL_SHARE) * in_core
        tails[j] = weights[j] * TAIL_SHARE * in_tail
        total += cores[j] + tails[j]
    return total


@inline
def _thinning(apparent: float, shared: float, sin_b: float) -> float:
    """The power of distance by which the stars in each step of ln distance thin out.

    It is 1 in the halo, whose density falls as r⁻⁴. In the disc they go as
    r² exp(−r / L), until at a power of 4 the halo takes over.
    """
    distance = 2 / max(apparent + math.sqrt(apparent**2 + 4 * shared), 1e-6)
    in_disc = min(max(distance / _DISC_LENGTH - 2, 0.25), 4.0)
    return 1 + (in_disc - 1) * exp(-distance * sin_b / _DISC_HEIGHT)


@kernel
def _condition(priors: Floats, measured: Floats, out: Floats, moments: Floats) -> int:
    """Multiply each star's prior by its likelihood, and allow for the shared error.

    Args:
        priors: (N, C, 3): weights, means and widths; the broad log-normal's last.
        measured: (N, 4): the parallax, its own and its shared error (mas), and |sin b|.
        out: (3, N, 32 C). Receives weights, means and widths in ln parallax.
        moments: (N, 3). Receives the parallax's mean and standard deviation, and the
            broad log-normal's share.

    Returns:
        The greatest number of Gaussians. Shorter mixtures are padded to that.
    """
    nodes = np.empty((5, priors.shape[1] * len(NODES)))
    lengths = np.empty(len(priors), np.int64)
    for n in range(len(priors)):
        parallax = measured[n, 0]
        noise, shared = measured[n, 1] ** 2, measured[n, 2] ** 2
        count = _nodes(priors[n], nodes)
        total = _weigh(nodes, count, parallax, noise)
        moments[n, 2] = nodes[3:, count - len(NODES) : count].sum() / total

        weights, means, widths = out[0, n], out[1, n], out[2, n]
        length = 0
        for j in range(count):
            centre, blur = nodes[1, j], nodes[2, j]
            core, tail = nodes[3, j], nodes[4, j]
            core_noise = CORE_VARIANCE * noise
            if blur < 0.1 * noise:  # Neither kind of noise moves such a node much.
                core_noise = (core + tail) / (
                    core / core_noise + tail / (TAIL_VARIANCE * noise)
                )
                core, tail = core + tail, 0.0
            for weight, variance in ((core, core_noise), (tail, TAIL_VARIANCE * noise)):
                if weight > _NEGLIGIBLE * total:
                    weights[length] = weight
                    means[length], widths[length] = _updated(
                        centre, blur, parallax, variance
                    )
                    length += 1

        # With u the parallax that the catalogue would give without noise, the true one
        # has the density N(u | ϖ, shared) ϖ^thinning in ln ϖ: take its peak and width.
        apparent = (weights[:length] * means[:length]).sum() / total
        thinning = _thinning(apparent, shared, measured[n, 3])
        total = first = second = 0.0
        origin = max(parallax, 0.0)
        for j in range(length):
            root = math.sqrt(means[j] ** 2 + 4 * thinning * shared)
            peak = max(0.5 * (means[j] + root), 1e-6)
            spread = widths[j] / (root * root) + shared / (peak * root)
            total += weights[j]
            first += weights[j] * (peak - origin)
            second += weights[j] * ((peak - origin) ** 2 + peak * peak * spread)
            variance = log(1 + spread)
            means[j], widths[j] = log(peak) - 0.5 * variance, math.sqrt(variance)
        weights[:length] /= total
        moments[n, 0] = origin + first / total
        moments[n, 1] = math.sqrt(second / total - (first / total) ** 2)
        lengths[n] = length
    longest = lengths.max()
    for n, end in enumerate(lengths):
        out[:2, n, end:longest], out[2, n, end:longest] = 0.0, 1.0
    return longest
