"""Extreme Deconvolution, with the habits of a scikit-learn estimator."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from firstrung.errors import FitError, InputError
from firstrung.xd.columns import units_of, without_units
from firstrung.xd.mixture import Floats, Mixture
from firstrung.xd.points import Points
from firstrung.xd.schedule import OUT_OF_PASSES, Fitter
from firstrung.xd.starts import first_guess
from firstrung.xd.steps import Components, Restraint, log_likelihoods

MAX_COMPONENTS = 2048


@dataclass(frozen=True)
class FitReport:
    """How a fit went.

    Attributes:
        passes: the points visited, in units of the whole sample.
        history: the mean ln L at the start of each full pass.
    """

    stop_reason: str
    passes: float
    history: tuple[float, ...]

    @property
    def converged(self) -> bool:
        return self.stop_reason != OUT_OF_PASSES

    @property
    def log_likelihood(self) -> float:
        return self.history[-1]


@dataclass(eq=False)
class XD:
    """The mixture of Gaussians that best explains points with known Gaussian noise.

    `fit` sets `mixture_` and `report_`. The result depends on the seed, and not on
    the number of threads.

    Attributes:
        tolerance: stop when a full pass gains less than this in mean ln L.
        max_passes: or after this many full passes.
        floor: the least standard deviation of a component in any direction; one
            number, or one for each axis. By default 1e-4 of the data's spread.
        regulariser: Bovy's w, which makes the update (scatter + w) / (members + 1).
            Variances (D,), or a function that gives them (K, D) from the means.
        stepwise: take minibatch steps before the full passes.
        split_and_merge: rounds of it, among those steps.
        precision: of the passes. "single" turns to "double" if it runs out.
        progress: show a bar, if standard error is a terminal.
    """

    n_components: int = 1
    _: KW_ONLY
    seed: int = 0
    tolerance: float = 1e-5
    max_passes: int = 2000
    floor: ArrayLike | None = None
    regulariser: ArrayLike | Callable[[Floats], Floats] | None = None
    stepwise: bool = True
    split_and_merge: int = 2
    precision: Literal["single", "double"] = "single"
    progress: bool = False

    def fit(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        start: Mixture | None = None,
    ) -> Self:
        """Fit the mixture.

        Args:
            values: (N, D), or a table of D columns; NaN or masked where one is missing.
                Their units are those of the mixture.
            noise: each point's variances (N, D) or covariance (N, D, D).
            weights: (N,); a weight of 2 counts as the point given twice.
            start: a mixture near the answer, which full passes then refine. It sets
                the number of components.
        """
        self.units_ = units_of(values)
        points = Points(*self._plain(values, noise), without_units(weights, [None]))
        self._check(points, start)
        generator = np.random.default_rng(self.seed)
        restraint = self._restraint(points)
        with tqdm(
            desc="Fitting the mixture",
            bar_format="{desc}: {n:.1f} passes{postfix} [{elapsed}]",
            disable=None if self.progress else True,
            leave=False,
        ) as bar:

            def show(passes: float, log_likelihood: float) -> None:
                bar.set_postfix_str(f"mean ln L {log_likelihood:.5f}", refresh=False)
                bar.update(passes)

            single = self.precision == "single"
            fitter = Fitter(points, restraint, generator, single, show)
            if start is None:
                now = first_guess(
                    points.preview(generator), self.n_components, generator
                )
            else:
                now = _scaled(start, points)
            now = fitter.floored(now)
            if start is None and self.stepwise:
                now = fitter.search(now, self.split_and_merge)
            now, reason = fitter.converge(now, self.tolerance, self.max_passes)
        self.mixture_ = Mixture(*now).transformed(points.scale, points.centre)
        self.report_ = FitReport(reason, fitter.passes, tuple(fitter.history))
        return self

    def score_samples(
        self, values: ArrayLike, noise: ArrayLike | None = None
    ) -> Floats:
        """ln p of each noisy point, (N,); missing values are integrated out."""
        return score_samples(self._fitted(), *self._plain(values, noise))

    def score(self, values: ArrayLike, noise: ArrayLike | None = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(values, noise).mean())

    def sample(self, n_samples: int = 1, seed: int | None = None) -> Floats:
        """Noise-free draws, (n_samples, D)."""
        return self._fitted().sample(n_samples, self.seed if seed is None else seed)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"XD has no setting {', '.join(sorted(unknown))}")
        vars(self).update(params)
        return self

    def _plain(self, values: Any, noise: Any) -> tuple[Any, Any]:
        return without_units(values, self.units_), without_units(noise, self.units_, 2)

    def _fitted(self) -> Mixture:
        if not hasattr(self, "mixture_"):
            raise FitError("this XD has not been fitted yet; call fit first")
        return self.mixture_

    def _check(self, points: Points, start: Mixture | None) -> None:
        most = min(points.count, MAX_COMPONENTS)
        if start is None and not 1 <= self.n_components <= most:
            raise InputError(
                f"{points.count} points allow 1 to {most} components, not "
                f"{self.n_components}"
            )
        if self.max_passes < 1 or self.precision not in ("single", "double"):
            raise InputError("max_passes must be ≥ 1, and precision single or double")
        _ = (
            points.single if self.precision == "single" else points.double
        )  # Checks rows.

    def _restraint(self, points: Points) -> Restraint:
        scale, centre, given = points.scale, points.centre, self.regulariser
        floor = 1e-4 * scale if self.floor is None else np.asarray(self.floor)

        def regulariser(means: Floats) -> Floats:
            variances = given(means * scale + centre) if callable(given) else given
            return np.broadcast_to(np.asarray(variances) / scale**2, means.shape)

        return Restraint(
            np.maximum(floor / scale, 1e-7), None if given is None else regulariser
        )


def score_samples(
    mixture: Mixture, values: ArrayLike, noise: ArrayLike | None = None
) -> Floats:
    """ln p of each noisy point under `mixture`, (N,); arguments as for `XD.fit`."""
    points = Points(values, noise)
    return log_likelihoods(points, _scaled(mixture, points))


def _scaled(mixture: Mixture, points: Points) -> Components:
    if mixture.dimension != points.dimension:
        raise InputError(
            f"the mixture has {mixture.dimension} dimensions and the values "
            f"{points.dimension}"
        )
    scaled = mixture.transformed(1 / points.scale, -points.centre / points.scale)
    return Components(scaled.weights, scaled.means, scaled.covariances)
