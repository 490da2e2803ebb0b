"""Fitting one member of the prior: its network and its groups, by marginal likelihood.

Where noise hides the true parallaxes, the stars fix only their mean. A weak penalty on
each star's prior then keeps it to one log-normal of the usual width.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from firstrung.denoise.prior.conditional.groups import NO_GROUP
from firstrung.denoise.prior.conditional.integrals import CORE_VARIANCE, single
from firstrung.denoise.prior.conditional.likelihood import Likelihood, likelihood
from firstrung.denoise.prior.conditional.model import (
    BROAD_WIDTH,
    ERROR,
    FIELD,
    LOGITS,
    MEANS,
    ODDS,
    OUTPUTS,
    WIDTHS,
    ConditionalPrior,
    Member,
    Seen,
    mixture_from,
)
from firstrung.denoise.prior.conditional.network import HIDDEN, Network, Singles
from firstrung.numerics.compiled import kernel
from firstrung.xd.mixture import Floats

Layers = tuple[Singles, ...]

_EPOCHS, _LEAST_STEPS, _MOST_STEPS = 40, 300, 6000
_LEAST_BATCH, _GREATEST_BATCH = 256, 512
_RATE = 0.008
# Of the stars, this share is seen once more without one quantity.
_HANDICAPPED = 0.08

# The precisions of Gaussian priors: on a hidden weight, on a slope along an input, on a
# bias, and on a group's ln width.
_HIDDEN_PRECISION, _SLOPE_PRECISION, _BIAS_PRECISION, _DEPTH_PRECISION = 14, 25, 1, 2
# Held-out stars favour a freer network for a larger table: this many halve the first.
_FREEING_STARS = 40_000
# The penalties on a star's outputs weigh this much, and as many stars more in all.
_SHAPE_PENALTY, _SHAPE_STARS = 0.003, 5
_ERROR_PENALTY, _ERROR_STARS = 0.05, 50
# ln of the factor that makes the core of the noise as wide as the published error.
_USUAL_ERROR = -math.log(CORE_VARIANCE) / 2
_MOST_STARS_FOR_DOUBT = 50_000
_MEANS = slice(MEANS, MEANS + FIELD)


def fit_member(
    prior: ConditionalPrior, stars: Seen, seed: list[int], start: Member | None = None
) -> Member:
    """`stars` are in random order. From a `start`, a quarter of the steps suffice."""
    generator, count = np.random.default_rng(seed), len(stars)
    usual, precisions = _priors(prior, stars)
    network = Network.random(len(stars.inputs), OUTPUTS, generator)
    network.last[_MEANS, 0] = usual[2][_MEANS, 0] + np.linspace(-0.4, 0.4, FIELD)
    groups = np.array([_group_means(stars, usual[3].shape[1]), usual[3][1]], np.float32)
    size = np.clip(_EPOCHS * count // _MOST_STEPS, _LEAST_BATCH, _GREATEST_BATCH)
    steps, rate = np.clip(_EPOCHS * count // size, _LEAST_STEPS, _MOST_STEPS), _RATE
    if start:
        network = Network(*(layer.copy() for layer in vars(start.network).values()))
        groups, steps, rate = start.groups.astype(np.float32, "C"), steps // 4, rate / 4

    parameters = (*vars(network).values(), groups)
    moments = tuple(np.zeros((2, *array.shape), np.float32) for array in parameters)
    taught = stars.joined(_handicapped(prior, stars, generator))
    taught = taught[generator.permutation(len(taught))]
    taught = taught.joined(taught[:size])  # So that a batch may start anywhere.
    size = min(size, len(taught) // 2)
    for step, first in enumerate(generator.integers(len(taught) - size, size=steps), 1):
        slopes = _slopes(prior, network, groups, taught[first : first + size], count)
        # It warms up, and falls to nothing over the second half.
        now = rate * min(1, step / 30, 2 * (1 - step / steps) + 0.01)
        _adam(parameters, slopes, usual, precisions, moments, now, step)
    return _with_doubts(prior, network, groups, stars)


def _priors(prior: ConditionalPrior, stars: Seen) -> tuple[Layers, Layers]:
    """The means of the parameters' Gaussian priors, and their precisions per star.

    Each is four arrays: for the network's three layers, and then for the groups.
    """
    inputs = len(stars.inputs)
    depths = prior.groups.depths if prior.groups else np.ones(1)
    shapes = (
        (HIDDEN, inputs),
        (HIDDEN, HIDDEN),
        (OUTPUTS, HIDDEN + inputs),
        (2, len(depths)),
    )
    means = [np.zeros(shape, np.float32) for shape in shapes]
    means[2][_MEANS, 0] = means[3][0] = np.median(stars.broad)
    means[3][1] = np.log(depths)
    hidden = _HIDDEN_PRECISION / (1 + len(stars) / _FREEING_STARS)
    precisions = [np.full(shape, hidden, np.float32) for shape in shapes]
    precisions[0][:, 0] = precisions[1][:, 0] = 0
    precisions[2][:, 0] = _BIAS_PRECISION / FIELD
    precisions[2][:, HIDDEN:] = _SLOPE_PRECISION
    precisions[3][0], precisions[3][1] = BROAD_WIDTH**-2, _DEPTH_PRECISION
    return tuple(means), tuple(array / np.float32(len(stars)) for array in precisions)


def _group_means(stars: Seen, count: int) -> Floats:
    """Where each group starts: ln of its weighted mean parallax, kept positive."""
    weights = 1 / (1 + np.exp(-stars.odds)) / stars.error**2
    total = 1 + np.bincount(stars.group, weights, count)
    mean = np.bincount(stars.group, weights * stars.parallax, count) / total
    return np.log(np.maximum(mean, 0.02 + total**-0.5))


def _handicapped(
    prior: ConditionalPrior, stars: Seen, generator: np.random.Generator
) -> Seen:
    """Copies that each lack one quantity, so that the network can do without any."""
    used = np.array(prior.predictors.used)
    some = stars[: math.ceil(_HANDICAPPED * len(stars)) if len(used) else 0]
    lost = generator.integers(max(len(used), 1), size=len(some))
    values = np.where(prior.predictors.owners[:, None] == lost, np.nan, some.values)
    odds = np.where(np.isin(used[lost], ["position", "motion"]), NO_GROUP, some.odds)
    return replace(some, inputs=prior.predictors.inputs(values), odds=odds)


def _slopes(
    prior: ConditionalPrior, network: Network, groups: Singles, batch: Seen, count: int
) -> Layers:
    """The gradient of the batch's mean penalised ln L, for a fit of `count` stars."""
    seen = network.forward(batch.inputs)
    outputs, learnt = seen.outputs, prior.errors.learnt
    mixture, error = mixture_from(outputs, groups, batch, learnt)
    found = likelihood(
        mixture, batch.parallax, error, batch.edges if prior.cuts else None
    )
    pulls = _on_outputs(outputs, mixture.weights, found, learnt, count)
    on_groups = _on_groups(found, batch.group, groups.shape[1])
    return *network.backward(seen, pulls), on_groups


@kernel
def _on_outputs(
    outputs: Singles, weights: Singles, found: Likelihood, learnt: bool, count: int
) -> Singles:
    """The gradient by the network's outputs, with their penalties."""
    pulls, size = np.empty_like(outputs), outputs.shape[1]
    penalty, each = single(_SHAPE_PENALTY + _SHAPE_STARS / count), single(1 / size)
    sums = np.zeros((3, size), single)
    share, in_field, centre = sums[0], sums[1], sums[2]
    for c in range(FIELD):
        for n in range(size):
            share[n] += weights[c, n]
            in_field[n] += found.by_weight[c, n]
            centre[n] += outputs[MEANS + c, n] / single(FIELD)
    for c in range(FIELD):
        for n in range(size):
            pull = found.by_weight[c, n] - weights[c, n] * in_field[n] / share[n]
            pull -= penalty / single(5) * outputs[LOGITS + c, n]
            pulls[LOGITS + c, n] = each * pull
        for n in range(size):
            pull = found.by_mean[c, n] - penalty * (outputs[MEANS + c, n] - centre[n])
            pulls[MEANS + c, n] = each * pull
        for n in range(size):
            pull = found.by_width[c, n] - penalty * outputs[WIDTHS + c, n]
            pulls[WIDTHS + c, n] = each * pull
    for n in range(size):
        member, in_group = weights[FIELD, n], found.by_weight[FIELD, n]
        pull = (in_group * share[n] - in_field[n] * member) / (share[n] + member)
        pulls[ODDS, n] = each * (pull - penalty * outputs[ODDS, n])
    penalty = single(_ERROR_PENALTY + _ERROR_STARS / count)
    for n in range(size):
        # The errors' factor stops at 1. The output may dip below, and is drawn back.
        pull = max(single(-10) * outputs[ERROR, n], single(0))
        pull -= penalty * (outputs[ERROR, n] - single(_USUAL_ERROR))
        pulls[ERROR, n] = each * (pull + found.by_error[n] * single(learnt))
    return pulls


@kernel
def _on_groups(found: Likelihood, group: NDArray[np.intp], count: int) -> Singles:
    slopes = np.zeros((2, count))
    for n in range(len(group)):
        slopes[0, group[n]] += found.by_mean[FIELD, n]
        slopes[1, group[n]] += found.by_width[FIELD, n]
    return (slopes / len(group)).astype(single)


@kernel
def _adam(
    parameters: Layers,
    slopes: Layers,
    usual: Layers,
    precisions: Layers,
    moments: Layers,
    rate: float,
    step: int,
) -> None:
    """One step uphill (Kingma & Ba 2015), with the pull of the Gaussian priors."""
    length = single(rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    for layer in range(len(parameters)):
        values, pulls = parameters[layer].ravel(), slopes[layer].ravel()
        centres, strengths = usual[layer].ravel(), precisions[layer].ravel()
        mean, square = moments[layer][0].ravel(), moments[layer][1].ravel()
        for j in range(len(values)):
            slope = pulls[j] - strengths[j] * (values[j] - centres[j])
            mean[j] += single(0.1) * (slope - mean[j])
            square[j] += single(0.01) * (slope * slope + single(1e-16) - square[j])
            value = values[j] + length * mean[j] / np.sqrt(square[j])
            # Unused weights decay for ever, and subnormal numbers are slow.
            values[j] = value if abs(value) > single(1e-8) else single(0)
            mean[j] = mean[j] if abs(mean[j]) > single(1e-20) else single(0)


def _with_doubts(
    prior: ConditionalPrior, network: Network, groups: Singles, stars: Seen
) -> Member:
    """Laplace's approximation for the means, from the information in each parallax."""
    some = stars[:_MOST_STARS_FOR_DOUBT]
    weight = len(stars) / len(some)
    seen = network.forward(some.inputs)
    (weights, means, widths), error = mixture_from(
        seen.outputs, groups, some, prior.errors.learnt
    )
    noise = (error * np.exp(-means)) ** 2
    share = weights[:FIELD].sum(axis=0) + 1e-20
    centre = (weights * means)[:FIELD].sum(axis=0) / share
    spread = (weights * (widths**2 + (means - centre) ** 2))[:FIELD].sum(axis=0) / share
    information = weight * share / (spread + (error * np.exp(-centre)) ** 2)
    basis = seen.basis.astype(float)
    precisions = np.full(len(basis), float(_SLOPE_PRECISION))
    precisions[0], precisions[1:HIDDEN] = _BIAS_PRECISION, 4 * HIDDEN
    covariance = np.linalg.inv((basis * information) @ basis.T + np.diag(precisions))
    in_groups = weight * (weights / (widths**2 + noise))[FIELD]
    totals = np.bincount(some.group, in_groups, groups.shape[1]) + BROAD_WIDTH**-2
    return Member(network, groups.astype(float), covariance, 1 / totals)
