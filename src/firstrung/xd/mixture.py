"""A mixture of Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.errors import InputError

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Mixture:
    """K Gaussians in D dimensions. The arrays are read-only copies.

    Attributes:
        weights: (K,), scaled to add up to 1.
        means: (K, D).
        covariances: (K, D, D), symmetric and positive definite.
    """

    weights: Floats
    means: Floats
    covariances: Floats

    def __post_init__(self) -> None:
        arrays = {name: np.array(value, float) for name, value in vars(self).items()}
        _check(**arrays)
        if abs(arrays["weights"].sum() - 1) > 1e-12:
            arrays["weights"] /= arrays["weights"].sum()
        for name, array in arrays.items():
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    def log_density(self, points: ArrayLike) -> Floats:
        """ln p of noise-free points (..., D). `XD.score_samples` takes noisy ones."""
        points = np.asarray(points, float)
        total = np.full(points.shape[:-1], -np.inf)
        whiteners = np.linalg.inv(np.linalg.cholesky(self.covariances))
        with np.errstate(divide="ignore"):
            peaks = np.log(self.weights) + np.linalg.slogdet(whiteners)[1]
        for peak, mean, whitener in zip(peaks, self.means, whiteners, strict=True):
            squares = np.square((points - mean) @ whitener.T).sum(axis=-1)
            total = np.logaddexp(total, peak - squares / 2)
        return total - self.dimension / 2 * np.log(2 * np.pi)

    def sample(self, size: int, seed: int | np.random.Generator = 0) -> Floats:
        """Noise-free draws, (size, D)."""
        generator = np.random.default_rng(seed)
        chosen = generator.choice(len(self), size, p=self.weights)
        roots = np.linalg.cholesky(self.covariances)[chosen]
        draws = generator.standard_normal((size, self.dimension))
        return self.means[chosen] + np.matvec(roots, draws)

    def marginal(self, axes: Sequence[int]) -> "Mixture":
        """The mixture on `axes` alone, in that order."""
        kept = list(axes)
        covariances = self.covariances[:, kept][:, :, kept]
        return Mixture(self.weights, self.means[:, kept], covariances)

    def conditional(
        self, values: ArrayLike, noise: ArrayLike | None = None
    ) -> "Mixture":
        """The mixture on the axes where `values` (D,) is NaN, given the others.

        Those may have variances (D,) or a covariance (D, D).
        """
        values = np.asarray(values, float)
        noise = np.zeros(values.shape) if noise is None else np.asarray(noise, float)
        noise = np.diag(noise) if noise.ndim == 1 else noise
        free, given = (
            np.flatnonzero(np.isnan(values)),
            np.flatnonzero(np.isfinite(values)),
        )
        if not (
            noise.shape == 2 * values.shape == self.covariances.shape[1:]
            and 0 < len(free) == self.dimension - len(given)
            and (np.diag(noise)[given] >= 0).all()
        ):
            raise InputError(
                f"a condition is {self.dimension} values, NaN on each axis that stays "
                "free, and the others' variances or covariance"
            )
        known = self.marginal(given.tolist())
        totals = known.covariances + noise[np.ix_(given, given)]
        offsets, inverses = values[given] - known.means, np.linalg.inv(totals)
        cross = self.covariances[:, free][:, :, given]
        pulls = np.matvec(inverses, offsets)
        with np.errstate(divide="ignore"):
            logs = np.log(self.weights) - np.linalg.slogdet(totals)[1] / 2
        logs -= np.vecdot(offsets, pulls) / 2
        left = self.covariances[:, free][:, :, free] - cross @ inverses @ cross.mT
        means = self.means[:, free] + np.matvec(cross, pulls)
        return Mixture(np.exp(logs - logs.max()), means, (left + left.mT) / 2)

    def frame(self) -> Floats:
        """The mean and the standard deviation on each axis, (2, D)."""
        mean = self.weights @ self.means
        squares = (
            np.diagonal(self.covariances, axis1=1, axis2=2) + (self.means - mean) ** 2
        )
        return np.array([mean, np.sqrt(self.weights @ squares)])

    @staticmethod
    def average(mixtures: Sequence["Mixture"]) -> "Mixture":
        """All the components of `mixtures`, in order."""
        arrays = zip(*(vars(mixture).values() for mixture in mixtures), strict=True)
        return Mixture(*map(np.concatenate, arrays))

    def parts(self, count: int) -> list["Mixture"]:
        """The `count` mixtures, of one size, of which this is the `average`."""
        pieces = (np.split(array, count) for array in vars(self).values())
        return [Mixture(*arrays) for arrays in zip(*pieces, strict=True)]

    def transformed(self, scale: Floats, shift: Floats) -> "Mixture":
        """The mixture of `scale * x + shift`; both are (D,)."""
        covariances = self.covariances * np.outer(scale, scale)
        return Mixture(self.weights, self.means * scale + shift, covariances)


def _check(weights: Floats, means: Floats, covariances: Floats) -> None:
    if (
        means.ndim != 2
        or weights.shape != means.shape[:1]
        or covariances.shape != (*means.shape, means.shape[1])
    ):
        raise InputError(
            "a mixture needs weights (K,), means (K, D) and covariances (K, D, D), not "
            f"{weights.shape}, {means.shape} and {covariances.shape}"
        )
    if not all(np.isfinite(array).all() for array in (weights, means, covariances)):
        raise InputError("a mixture's weights, means and covariances must be finite")
    if (weights < 0).any() or not weights.any():
        raise InputError("a mixture's weights must not be negative, nor all zero")
    try:
        np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:
        raise InputError("a mixture's covariances must be positive definite") from None
    if not np.allclose(covariances, covariances.mT, rtol=1e-6, atol=0):
        raise InputError("a mixture's covariances must be symmetric")
