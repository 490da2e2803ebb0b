"""The prior of a star's parallax, given its photometry, position and proper motion.

It is a mixture of log-normals: a few for the field, whose weights, means and widths a
network gives; one for the star's group; and a broad one for what neither describes.
Several such fits are averaged, and each is widened by its own uncertainty.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.denoise.check import Check
from firstrung.denoise.prior.conditional.errors import Errors
from firstrung.denoise.prior.conditional.groups import NO_GROUP, Groups
from firstrung.denoise.prior.conditional.integrals import single
from firstrung.denoise.prior.conditional.likelihood import LogNormals
from firstrung.denoise.prior.conditional.network import Network, Singles
from firstrung.denoise.prior.conditional.predictors import Predictors
from firstrung.denoise.screening import column
from firstrung.errors import InputError
from firstrung.numerics.compiled import inline, kernel
from firstrung.numerics.stored_arrays import Array
from firstrung.numerics.vector_math import LOG2_E, exp2_single
from firstrung.sample.parallax_cuts import ParallaxCuts
from firstrung.stored import Stored
from firstrung.xd.mixture import Floats

FIELD = 4  # log-normals
# The rows of the network's outputs: where the field's logits, means and widths start;
# then the factor on the errors, and the odds of being in a group.
LOGITS, MEANS, WIDTHS = 0, FIELD, 2 * FIELD
ERROR, ODDS, OUTPUTS = 3 * FIELD, 3 * FIELD + 1, 3 * FIELD + 2

USUAL_WIDTH = 0.35  # In ln parallax: 0.76 mag.
BROAD_SHARE, BROAD_WIDTH = 0.002, 1.4
_LEAST_WIDTH = 0.005


def broad_mean(mag: Floats) -> Floats:
    """ln(ϖ / mas) of a typical star: M = 1.5 if bright, and at 2.5 kpc if faint."""
    return np.log(0.4 + 10 ** (0.2 * (11.5 - np.nan_to_num(mag, nan=20))))


@dataclass(frozen=True)
class Seen:
    """Stars as a fit sees them. Each array's last axis runs over them.

    Attributes:
        values, inputs: see `Predictors`.
        outside: whether a quantity was out of the prior's range, and is left out.
        group, odds: see `Groups.membership`.
        broad: the mean of the broad log-normal.
        parallax, error: in mas: less the zero point, and as far as known beforehand.
        edges: see `ParallaxCuts`; less the zero point.
    """

    values: Floats
    inputs: Singles
    outside: NDArray[np.bool_]
    group: NDArray[np.intp]
    odds: Singles
    broad: Singles
    parallax: Singles
    error: Singles
    edges: Singles

    def __len__(self) -> int:
        return len(self.error)

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> "Seen":
        return Seen(*(array[..., rows] for array in vars(self).values()))

    def joined(self, other: "Seen") -> "Seen":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Seen(*(np.concatenate(pair, axis=-1) for pair in pairs))


class Prediction(NamedTuple):
    """The log-normals (field, group, broad), and the parallaxes' true errors."""

    prior: LogNormals
    error: Singles


@dataclass(frozen=True, eq=False)
class Member:
    """One fit.

    Attributes:
        groups: (2, G): each group's ln parallax, and ln of its width in that.
        covariance: of the weights that turn the network's basis into a mean.
        group_variances: (G,), of the groups' ln parallax.
    """

    network: Network
    groups: Array
    covariance: Array
    group_variances: Array

    def __post_init__(self) -> None:
        if (self.group_variances < 0).any():
            raise InputError("a group's variance is negative")

    def predict(self, stars: Seen, learn_errors: bool) -> Prediction:
        seen = self.network.forward(stars.inputs)
        prior, error = mixture_from(seen.outputs, self.groups, stars, learn_errors)
        pulled = self.covariance.astype(np.float32) @ seen.basis
        doubt = np.einsum("bn,bn->n", pulled, seen.basis)
        variances = prior.widths**2
        variances[:FIELD] += np.maximum(doubt, 0)
        variances[FIELD] += self.group_variances[stars.group]
        widths = np.minimum(np.sqrt(variances), np.float32(BROAD_WIDTH))
        return Prediction(prior._replace(widths=widths), error)


def mixture_from(
    outputs: Singles, groups: Array, stars: Seen, learn_errors: bool
) -> Prediction:
    """What a network's outputs and the groups' parameters mean."""
    known = stars.group, stars.odds, stars.broad, stars.error
    *prior, error = _mixture(outputs, np.asarray(groups, single), *known, learn_errors)
    return Prediction(LogNormals(*prior), error)


@inline
def _clipped(x: single, low: float, high: float) -> single:
    return min(max(x, single(low)), single(high))


@inline
def _exp(x: single) -> single:
    return exp2_single(single(LOG2_E) * x)


@kernel
def _mixture(
    outputs: Singles,
    groups: Singles,
    group: NDArray[np.intp],
    odds: Singles,
    broad: Singles,
    quoted: Singles,
    learn_errors: bool,
) -> tuple[Singles, Singles, Singles, Singles]:
    """Each loop is over the stars and touches few rows, so that it vectorises."""
    count, shape = len(group), (FIELD + 2, len(group))
    weights, means = np.empty(shape, single), np.empty(shape, single)
    widths, error = np.empty(shape, single), np.empty(count, single)
    greatest, total = outputs[LOGITS].copy(), np.zeros(count, single)
    for c in range(1, FIELD):
        for n in range(count):
            greatest[n] = max(greatest[n], outputs[LOGITS + c, n])
    for c in range(FIELD):
        for n in range(count):
            weights[c, n] = _exp(_clipped(outputs[LOGITS + c, n] - greatest[n], -20, 0))
            total[n] += weights[c, n]
        for n in range(count):
            means[c, n] = _clipped(outputs[MEANS + c, n], -7, 7)
            width = single(USUAL_WIDTH) * _exp(outputs[WIDTHS + c, n])
            widths[c, n] = _clipped(width, _LEAST_WIDTH, BROAD_WIDTH)
    for n in range(count):
        against = _exp(-_clipped(odds[n] + outputs[ODDS, n], -20, 20))
        weights[FIELD, n] = single(1 - BROAD_SHARE) / (single(1) + against)
        total[n] = against * weights[FIELD, n] / total[n]
    for c in range(FIELD):
        for n in range(count):
            weights[c, n] *= total[n]
    for n in range(count):
        means[FIELD, n] = _clipped(groups[0, group[n]], -7, 7)
        widths[FIELD, n] = groups[1, group[n]]
    for n in range(count):
        widths[FIELD, n] = _clipped(_exp(widths[FIELD, n]), _LEAST_WIDTH, BROAD_WIDTH)
        means[FIELD + 1, n] = _clipped(broad[n], -7, 7)
    weights[FIELD + 1], widths[FIELD + 1] = BROAD_SHARE, BROAD_WIDTH
    for n in range(count):
        factor = _exp(_clipped(outputs[ERROR, n], 0, 2)) if learn_errors else single(1)
        error[n] = quoted[n] * factor
    return weights, means, widths, error


@dataclass(frozen=True, eq=False)
class ConditionalPrior(Stored):
    """The default prior of a parallax, given all else that is known of the star.

    Attributes:
        bands: what `mag` and each colour are, where known.
        cuts: those on parallax that were found in the table.
        stars: how many it was fitted to.
        members: the fits that are averaged.
        check: of the fitted stars. `apply_prior` flags stars by it, whereas
            `denoise_table` and `denoise_file` check each table afresh.
        simulated: whether the stars were. Results are then marked as simulated.
        dereddened: whether it was fitted with a dust map.
    """

    FORMAT: ClassVar[str] = "firstrung prior"
    FORMAT_VERSION: ClassVar[int] = 3

    bands: dict[str, str]
    predictors: Predictors
    errors: Errors
    cuts: ParallaxCuts
    stars: int
    groups: Groups | None = None
    members: tuple[Member, ...] = ()
    check: Check | None = None
    simulated: bool = False
    dereddened: bool = False

    @classmethod
    def from_contents(cls, contents: dict[str, Any]) -> Self:
        if not (prior := super().from_contents(contents)).members:
            raise InputError("it has no members")
        if contents.get("format_version", 2) > 2 and not prior.errors.release:
            raise InputError("it lacks errors.release")
        return prior

    def contents(self) -> dict[str, Any]:
        contents = super().contents()
        if not self.errors.release:
            del contents["errors"]["release"]
        return contents

    def to_dict(self) -> dict[str, Any]:
        """A prior that was read from version 2 has no release, and stays at that."""
        document = super().to_dict()
        if not self.errors.release:
            document["format_version"] = 2
        return document

    def __post_init__(self) -> None:
        inputs = 1 + len(self.predictors.axes) + len(self.predictors.used)
        count = self.groups.count if self.groups else 1
        for member in self.members:
            size = len(member.network.first)
            arrays = [*vars(member.network).values()]
            arrays += [member.groups, member.covariance, member.group_variances]
            basis = size + inputs
            layers = [(size, inputs), (size, size), (OUTPUTS, basis)]
            shapes = [*layers, (2, count), (basis, basis), (count,)]
            if [array.shape for array in arrays] != shapes:
                raise InputError(
                    "a member's arrays do not suit the predictors and groups"
                )

    @property
    def colours(self) -> tuple[str, ...]:
        return tuple(n for n in self.predictors.used if n.startswith("colour"))

    def see(self, stars: pd.DataFrame) -> Seen:
        """`stars` have usable parallaxes, and a `zero_point`."""
        values, outside = self.predictors.within_range(self.predictors.values(stars))
        group, odds = np.zeros(len(stars), np.intp), np.full(len(stars), NO_GROUP)
        if self.groups:
            group, odds = self.groups.membership(
                *self.predictors.kinematics(stars, values)
            )
        by_axis = dict(zip(self.predictors.axes, values, strict=True))
        mag = by_axis.get("mag", np.full(len(stars), np.nan))
        zero_point = column(stars, "zero_point")
        edges = self.cuts.edges(column(stars, "parallax_error"))
        numbers = [
            odds,
            broad_mean(mag),
            column(stars, "parallax") - zero_point,
            self.errors.applied_to(stars),
            edges - zero_point,
        ]
        singles = (array.astype(np.float32) for array in numbers)
        return Seen(values, self.predictors.inputs(values), outside, group, *singles)

    def predict(self, stars: Seen) -> Prediction:
        """The members' average. The broad log-normal, which they share, comes last."""
        each = [member.predict(stars, self.errors.learnt) for member in self.members]
        weights, means, widths = (
            np.vstack([*(part[:-1] for part in parts), parts[0][-1]])
            for parts in zip(*(one.prior for one in each), strict=True)
        )
        weights[:-1] /= len(each)
        error = np.mean([one.error for one in each], axis=0)
        return Prediction(LogNormals(weights, means, widths), error)
