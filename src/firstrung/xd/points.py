"""Noisy points, checked, scaled and laid out for the E step."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.errors import InputError
from firstrung.numerics.compiled import kernel
from firstrung.numerics.threads import thread_map
from firstrung.xd.gaussians import record_width
from firstrung.xd.kernel import BLOCK, aligned
from firstrung.xd.mixture import Floats

MAX_DIMENSION = 10

# A missing value is a zero with this variance, in scaled units: the exact limit, to
# within each precision's rounding.
_UNKNOWN = {np.float32: 1e12, np.float64: 1e24}
_PREVIEW = 8192
_BLOCKS_A_TASK = 256


@dataclass(frozen=True)
class Blocks:
    """Records of points, (blocks, W, BLOCK), in one precision.

    Attributes:
        totals: (blocks, 2). The summed weight, and the weighted sum of `constants`.
        constants: (blocks, BLOCK). Turns the kernel's score into ln p, in data units.
    """

    records: NDArray[Any]
    totals: Floats
    constants: NDArray[Any]

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, part: slice) -> "Blocks":
        return Blocks(self.records[part], self.totals[part], self.constants[part])


class Points:
    """Values (N, D), NaN where missing, with noise (N, D) or (N, D, D) and weights.

    The axes are centred and scaled, since colour may vary by 0.03 and luminosity by
    hundreds. Points are dealt to blocks like cards, so that every block spans the
    whole table and any run of blocks is a fair minibatch, even of a sorted table.
    """

    def __init__(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> None:
        self.values, self.noise, self.weights = _shaped(values, noise, weights)
        self.count, self.dimension = self.values.shape
        self.block_count = math.ceil(self.count / BLOCK)

    def preview(self, generator: np.random.Generator) -> Floats:
        """Some thousand scaled values, drawn by weight, with missing ones at zero."""
        size = min(self.count, 4 * _PREVIEW)
        rows = generator.choice(self.count, size, replace=False, shuffle=False)
        weights = self.weights[rows]
        if weights.any() and np.ptp(weights):
            rows = generator.choice(rows, size, p=weights / weights.sum())
        chosen = self.values[generator.permutation(rows)[:_PREVIEW]]
        return np.nan_to_num((chosen - self.centre) / self.scale)

    @property
    def centre(self) -> Floats:
        return self._frame[0]

    @property
    def scale(self) -> Floats:
        return self._frame[1]

    @cached_property
    def _frame(self) -> Floats:
        return middle_and_spread(self.values)

    @cached_property
    def usual_noise(self) -> Floats:
        """The scaled variances (D,) of a well-measured point: their lower quartile."""
        noise = self.noise[:: 1 + self.count // _PREVIEW]
        variances = noise if noise.ndim == 2 else np.diagonal(noise, axis1=1, axis2=2)
        return np.quantile(np.nan_to_num(variances), 0.25, axis=0) / self.scale**2

    @cached_property
    def single(self) -> Blocks:
        return self._blocks(np.float32)

    @cached_property
    def double(self) -> Blocks:
        return self._blocks(np.float64)

    def in_order(self, dealt: Floats) -> Floats:
        """Numbers (blocks, BLOCK) in the order of the points, (N,)."""
        return dealt.T.ravel()[: self.count]

    def _blocks(self, real: Any) -> Blocks:
        shape = (self.block_count, record_width(self.dimension), BLOCK)
        blocks = Blocks(
            aligned(shape, real),
            np.zeros((self.block_count, 2)),
            np.empty((self.block_count, BLOCK), real),
        )
        arrays = (self.values, self.noise.reshape(self.count, -1), self.weights)
        frame, unknown = self._frame, _UNKNOWN[real]

        def deal(first: int) -> int:
            last = min(first + _BLOCKS_A_TASK, self.block_count)
            return _deal(*arrays, frame, unknown, first, last, *vars(blocks).values())

        row = min(thread_map(deal, range(0, self.block_count, _BLOCKS_A_TASK)))
        if row < self.count:
            raise InputError(
                f"row {row}: values must be finite or NaN, noise a finite covariance "
                f"and weights finite and not negative; found {self.values[row]}, "
                f"{self.noise[row].tolist()} and {self.weights[row]}"
            )
        return blocks


def middle_and_spread(values: Floats) -> Floats:
    """A robust centre and a positive width of each column, (2, D), from a sample."""
    frame = np.array([np.zeros(values.shape[1]), np.ones(values.shape[1])])
    for axis, column in enumerate(values[:: 1 + len(values) // _PREVIEW].T):
        if len(known := column[np.isfinite(column)]):
            low, middle, high = np.quantile(known, [0.16, 0.5, 0.84])
            width = (high - low) / 2 or np.ptp(known) or 1e-3 * abs(middle) or 1.0
            frame[:, axis] = middle, width
    return frame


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
    # One layout for the kernel, whatever the caller's.
    views = [np.ascontiguousarray(array).view() for array in (x, c, w)]
    for view in views:
        view.flags.writeable = False
    return views[0], views[1], views[2]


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
