"""Noisy points, checked, scaled and laid out for the E step."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.errors import InputError
from firstrung.numerics.compiled import kernel
from firstrung.numerics.threads import thread_map
from firstrung.xd.gaussians import record_width
from firstrung.xd.kernel import BLOCK, aligned
from firstrung.xd.mixture import Floats, Mixture
from firstrung.xd.scaling import SAMPLE, frame_behind, middle_and_spread, unit_rows

MAX_DIMENSION = 10

# A missing value is a zero with this variance, in scaled units: the exact limit, to
# within each precision's rounding.
UNKNOWN = {np.float32: 1e12, np.float64: 1e24}
_BLOCKS_A_TASK = 256


@dataclass(frozen=True)
class Blocks:
    """Records of points, (blocks, W, BLOCK), in one precision.

    Attributes:
        totals: (blocks, 2). The summed weight, and the weighted sum of `constants`.
        constants: (blocks, BLOCK). Turns the kernel's score into ln p, in data units.
        projections: (blocks, d × D, BLOCK), or (blocks, 0, BLOCK) for none.
        rivals: (blocks, BLOCK). The score that another density would have there.
    """

    records: NDArray[Any]
    totals: Floats
    constants: NDArray[Any]
    projections: NDArray[Any]
    rivals: Floats | None = None

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, part: slice) -> "Blocks":
        return Blocks(
            *(array[part] for array in vars(self).values() if array is not None)
        )


class Points:
    """Values (N, d), NaN where missing, with noise (N, d) or (N, d, d) and weights.

    The axes are centred and scaled, since colour may vary by 0.03 and luminosity by
    hundreds. Points are dealt to blocks like cards, so that every block spans the
    whole table and any run of blocks is a fair minibatch, even of a sorted table.

    Args:
        projection: (N, d, D) or (d, D), from the mixture's space to the values'.
        box: (2, d), the corners of a uniform background.
        frame: (2, D), the centre and scale; by default those of the values.
    """

    def __init__(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        projection: ArrayLike | None = None,
        box: ArrayLike | None = None,
        frame: Floats | None = None,
    ) -> None:
        self.values, self.noise, self.weights = _shaped(values, noise, weights)
        self.projection = _shaped_projection(projection, self.values)
        self.box = _shaped_box(box, self.values)
        self.count = len(self.values)
        self.block_count = math.ceil(self.count / BLOCK)
        if self.projection is None:
            self.frame = middle_and_spread(self.values) if frame is None else frame
            self.dimension = self.values.shape[1]
        else:
            given = self.values, self.variances, self.projection
            self.frame = frame_behind(*given) if frame is None else frame
            self.dimension = self.projection.shape[2]
        self.centre, self.scale = self.frame

    @property
    def variances(self) -> Floats:
        noise = self.noise
        return noise if noise.ndim == 2 else np.diagonal(noise, axis1=1, axis2=2)

    def check_dimension(self, mixture: Mixture) -> None:
        if mixture.dimension != self.dimension:
            given = "values" if self.projection is None else "projection"
            raise InputError(
                f"the mixture has {mixture.dimension} dimensions and the "
                f"{given} {self.dimension}"
            )

    def check_all_axes_seen(self) -> None:
        """Or the fit would hand back its first guess along the others."""
        if self.projection is None:
            seen = (~np.isnan(self.values)).any(axis=0).sum()
        else:
            rows = (self.projection * self.scale).reshape(-1, self.dimension)
            seen = np.linalg.matrix_rank(rows.T @ rows)
        if seen < self.dimension:
            raise InputError(
                f"the values tell of only {seen} of {self.dimension} dimensions"
            )

    def preview(self, generator: np.random.Generator) -> Floats:
        """Some thousand scaled values, drawn by weight, with missing ones at zero."""
        size = min(self.count, 4 * SAMPLE)
        rows = generator.choice(self.count, size, replace=False, shuffle=False)
        weights = self.weights[rows]
        if weights.any() and np.ptp(weights):
            rows = generator.choice(rows, size, p=weights / weights.sum())
        rows = generator.permutation(rows)[:SAMPLE]
        if self.projection is None:
            return np.nan_to_num((self.values[rows] - self.centre) / self.scale)
        values, seen, _ = unit_rows(
            self.values[rows], self.projection[rows], self.frame
        )
        blurred = seen @ seen.mT + 1e-2 * np.eye(seen.shape[1])
        pulls = np.linalg.solve(blurred, np.nan_to_num(values)[..., None])
        return (seen.mT @ pulls)[..., 0]

    @cached_property
    def usual_noise(self) -> Floats:
        """The scaled variances (D,) of a well-measured point: their lower quartile."""
        if self.projection is not None:
            return np.zeros(self.dimension)
        variances = np.nan_to_num(self.variances[:: 1 + self.count // SAMPLE])
        return np.quantile(variances, 0.25, axis=0) / self.scale**2

    @cached_property
    def single(self) -> Blocks:
        return self._blocks(np.float32)

    @cached_property
    def double(self) -> Blocks:
        return self._blocks(np.float64)

    def in_order(self, dealt: Floats) -> Floats:
        """Numbers (blocks, ..., BLOCK) in the order of the points, (N, ...)."""
        return np.moveaxis(dealt, -1, 0).reshape(-1, *dealt.shape[1:-1])[: self.count]

    def _dealt(self, numbers: Floats, real: Any = np.float64) -> NDArray[Any]:
        """The reverse of `in_order`."""
        rows = np.arange(self.block_count * BLOCK).reshape(BLOCK, -1).T
        dealt = aligned((self.block_count, *numbers.shape[1:], BLOCK), real)
        np.moveaxis(dealt, -1, 1)[:] = numbers.take(rows, axis=0, mode="clip")
        return dealt

    def _blocks(self, real: Any) -> Blocks:
        if self.projection is None:
            blocks = self._records(self.values, self.noise, self.frame, real)
        else:
            blocks = self._projected(self.projection, real)
        if self.box is None:
            return blocks
        low, high = self.box
        outside = ((self.values < low) | (self.values > high)).any(axis=1)
        volumes = ~np.isnan(self.values) @ np.log(high - low)
        uniform = self._dealt(np.where(outside, -np.inf, -volumes))
        return replace(blocks, rivals=uniform - blocks.constants)

    def _projected(self, projection: Floats, real: Any) -> Blocks:
        """Each value is scaled by the length of its row of the projection."""
        values, seen, lengths = unit_rows(self.values, projection, self.frame)
        if self.noise.ndim == 2:
            noise = self.noise / lengths**2
        else:
            noise = self.noise / lengths[:, :, None] / lengths[:, None, :]
        unit = np.outer([0.0, 1.0], np.ones(values.shape[1]))
        blocks = self._records(_frozen(values), _frozen(noise), unit, real)
        stretch = self._dealt(np.log(lengths).sum(axis=1))
        blocks.constants[:] -= stretch
        blocks.totals[:, 1] -= (stretch * blocks.records[:, 0]).sum(axis=1)
        return replace(
            blocks, projections=self._dealt(seen.reshape(self.count, -1), real)
        )

    def _records(
        self, values: Floats, noise: Floats, frame: Floats, real: Any
    ) -> Blocks:
        shape = (self.block_count, record_width(values.shape[1]), BLOCK)
        filled = (
            aligned(shape, real),
            np.zeros((self.block_count, 2)),
            np.empty((self.block_count, BLOCK), real),
        )
        arrays = (values, noise.reshape(self.count, -1), self.weights)

        def deal(first: int) -> int:
            last = min(first + _BLOCKS_A_TASK, self.block_count)
            return _deal(*arrays, frame, UNKNOWN[real], first, last, *filled)

        row = min(thread_map(deal, range(0, self.block_count, _BLOCKS_A_TASK)))
        if row < self.count:
            raise InputError(
                f"row {row}: values must be finite or NaN, noise a finite, symmetric "
                "covariance and weights finite and not negative; found "
                f"{self.values[row]}, {self.noise[row].tolist()} and "
                f"{self.weights[row]}"
            )
        return Blocks(*filled, np.empty((self.block_count, 0, BLOCK), real))


def _shaped(
    values: ArrayLike, noise: ArrayLike | None, weights: ArrayLike | None
) -> tuple[Floats, Floats, Floats]:
    x = np.asarray(values, float)
    if x.ndim != 2 or not x.size or x.shape[1] > MAX_DIMENSION:
        raise InputError(
            f"values must have the shape (N, D), with N ≥ 1 and D from 1 to "
            f"{MAX_DIMENSION}, not {x.shape}"
        )
    c = np.zeros(x.shape) if noise is None else np.asarray(noise, float)
    if c.shape not in (x.shape, (*x.shape, x.shape[1])):
        raise InputError(
            f"noise must be variances {x.shape} or covariances "
            f"{(*x.shape, x.shape[1])}, not {c.shape}"
        )
    w = np.ones(len(x)) if weights is None else np.asarray(weights, float)
    if w.shape != (len(x),) or not w.any():
        raise InputError(f"weights must be {len(x)} numbers, not all zero")
    return _frozen(x), _frozen(c), _frozen(w)


def _frozen(array: Floats) -> Floats:
    """One layout for the kernel, whatever the caller's."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _shaped_projection(projection: ArrayLike | None, values: Floats) -> Floats | None:
    """(N, d, D), with a row of zeros for each missing value."""
    if projection is None:
        return None
    given = np.asarray(projection, float)
    shapes = (values.shape, values.shape[1:])
    if given.shape[:-1] not in shapes or not 1 <= given.shape[-1] <= MAX_DIMENSION:
        count, seen = values.shape
        raise InputError(
            f"projection must have the shape ({count}, {seen}, D) or ({seen}, D), "
            f"with D from 1 to {MAX_DIMENSION}, not {given.shape}"
        )
    rows = np.where(np.isnan(values)[:, :, None], 0.0, given)
    if not np.isfinite(rows).all():
        row = np.isfinite(rows).all(axis=(1, 2)).argmin()
        raise InputError(f"row {row}: the projection of a known value must be finite")
    return rows


def _shaped_box(box: ArrayLike | None, values: Floats) -> Floats | None:
    if box is None:
        return None
    corners = np.asarray(box, float)
    if not (
        corners.shape == (2, values.shape[1])
        and np.isfinite(corners).all()
        and (corners[0] < corners[1]).all()
    ):
        raise InputError(
            f"background must be the lower and the upper corner of a finite box, each "
            f"of {values.shape[1]} numbers, not {corners.tolist()}"
        )
    return corners


@kernel
def _deal(
    values: Floats,
    noise: Floats,
    weights: Floats,
    frame: Floats,
    unknown: float,
    first: int,
    last: int,
    records: NDArray[Any],
    totals: Floats,
    constants: NDArray[Any],
) -> int:
    """Fill blocks `first` to `last`. Returns the first bad row, or else N."""
    count, dimension = values.shape
    full = noise.shape[1] > dimension
    step = dimension + 1 if full else 1
    inverse = 1 / frame[1]
    if_known = -np.log(frame[1]) - 0.5 * math.log(2 * math.pi)
    if_unknown = 0.5 * math.log(unknown)
    bad = count
    for tile in range(first, last, 8):  # Eight rows at a time: whole cache lines.
        for lane in range(BLOCK):
            for b in range(tile, min(tile + 8, last)):
                # The last lanes are padded with weightless copies.
                row = min(lane * len(records) + b, count - 1)
                weight = weights[row] if row == lane * len(records) + b else 0.0
                good = 0 <= weight < np.inf
                constant, slot = 0.0, 1 + dimension
                for i in range(dimension):
                    known = values[row, i] == values[row, i]
                    value = (
                        (values[row, i] - frame[0, i]) * inverse[i] if known else 0.0
                    )
                    variance = noise[row, i * step]
                    good &= not known or (
                        abs(value) < np.inf and 0 <= variance < np.inf
                    )
                    constant += if_known[i] if known else if_unknown
                    records[b, 1 + i, lane] = value
                    for j in range(i):
                        both = full and known and values[row, j] == values[row, j]
                        cross = noise[row, i * dimension + j] if both else 0.0
                        limit = 1.000001 * variance * noise[row, j * step]
                        good &= not both or cross * cross <= limit
                        skew = cross - noise[row, j * dimension + i] if both else 0.0
                        good &= not both or skew * skew <= 1e-8 * limit
                        records[b, slot + j, lane] = cross * inverse[i] * inverse[j]
                    variance *= inverse[i] * inverse[i]
                    records[b, slot + i, lane] = variance if known else unknown
                    slot += i + 1
                records[b, 0, lane] = weight
                constants[b, lane] = constant
                totals[b, 0] += weight
                totals[b, 1] += weight * constant
                if not good:
                    bad = min(bad, row)
    return bad
