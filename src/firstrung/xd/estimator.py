"""Extreme Deconvolution as a scikit-learn estimator. Noise rides where y would."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import UNUSED

from firstrung.errors import FitError, InputError
from firstrung.files import PathLike
from firstrung.xd.climbing import ClimbingFitter
from firstrung.xd.columns import (
    alongside,
    differences,
    measurements,
    name_of,
    names_of,
    pure_numbers,
    units_of,
)
from firstrung.xd.fit import FitSettings, fit_mixture, held_parts
from firstrung.xd.inference import log_likelihoods, memberships, posterior_moments
from firstrung.xd.mixture import Floats, Mixture
from firstrung.xd.points import Points
from firstrung.xd.probes import Observer, OfPoints, Sieve, draws_for
from firstrung.xd.selected import SelectedFitter
from firstrung.xd.steps import Components
from firstrung.xd.stored import StoredXD

_LEAST_DRAWS, _DRAWS_A_POINT = 2**17, 16  # For the selection's part in a score.
_X_AND_Y = {"values": UNUSED, "noise": UNUSED}
_BY_ROW = {"weights": True, "projection": True}
_WHOLE = {"selection": True, "noise_at": True, "start": True}


class UnfittedError(FitError, NotFittedError):
    """Both packages' error for a model that is used before `fit`."""


class XD(FitSettings, DensityMixin, BaseEstimator):
    """The mixture of Gaussians that best explains points with known Gaussian noise.

    Every method takes its points as `fit` does, and gives plain numbers in `units_`.
    `fit` sets those, `mixture_`, `background_share_` and `report_`.
    """

    __doc__ = f"{__doc__}\n" + str(FitSettings.__doc__).partition("\n\n")[2]

    # What scikit-learn's metadata routing hands on, where that is switched on.
    __metadata_request__fit: ClassVar = _X_AND_Y | _BY_ROW | _WHOLE
    __metadata_request__score: ClassVar = _X_AND_Y | _BY_ROW
    __metadata_request__predict: ClassVar = {
        "values": UNUSED,
        "noise": True,
        "projection": True,
    }
    __metadata_request__predict_proba: ClassVar = __metadata_request__predict

    def fit(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        projection: ArrayLike | None = None,
        selection: OfPoints | None = None,
        *,
        noise_at: OfPoints | None = None,
        start: Mixture | None = None,
    ) -> Self:
        """Fit the mixture.

        Args:
            values: (N, d), or a table of d columns; NaN or masked where one is missing.
                Their units are those of the mixture.
            noise: each point's variances (N, d) or covariance (N, d, d).
            weights: (N,); a weight of 2 counts as the point given twice.
            projection: (N, d, D), or one (d, D) for all. It turns a point of the
                mixture's D dimensions into the d values that are seen.
            selection: gives the chance (M,) that points observed at (M, d) are in the
                sample. It acts after the noise, and not with a projection.
            noise_at: gives the `noise` of true points (M, D), for a selection of points
                whose noise depends on where they lie.
            start: a mixture near the answer, in the units of the values, which full
                passes then refine. It sets the number of components.
        """
        units = units_of(values)
        settings = self._settings(units)
        points = Points(
            *measurements(values, noise, units),
            pure_numbers("weights", weights),
            pure_numbers("projection", projection),
            settings.background,
        )
        if start is None:
            points.check_all_axes_seen()
        observer = _observer(selection, noise_at)
        schedule = (
            partial(SelectedFitter, observer=observer) if observer else ClimbingFitter
        )
        fitted = fit_mixture(settings, points, start, schedule)
        self.mixture_, self.background_share_, self.report_ = fitted
        self.units_, self.names_ = units, names_of(values)
        self.n_features_in_, self.projected_ = (
            points.values.shape[1],
            projection is not None,
        )
        self.settings_, self.observer_ = settings, observer
        return self

    def score_samples(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        *,
        projection: ArrayLike | None = None,
    ) -> Floats:
        """ln p of each point as it is observed, (N,): noisy, projected and selected."""
        return self._scores(*self._points(values, noise, None, projection))

    def score(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        projection: ArrayLike | None = None,
    ) -> float:
        """The weighted mean of `score_samples`."""
        total, points = self._total(values, noise, weights, projection)
        return total / float(points.weights.sum())

    def bic(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        projection: ArrayLike | None = None,
    ) -> float:
        """−2 ln L + `n_parameters_` ln N; the lower the better."""
        total, points = self._total(values, noise, weights, projection)
        count = points.weights[~np.isnan(points.values).all(axis=1)].sum()
        return -2 * total + self.n_parameters_ * float(np.log(count))

    def aic(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        projection: ArrayLike | None = None,
    ) -> float:
        """−2 ln L + 2 `n_parameters_`; the lower the better."""
        total, _ = self._total(values, noise, weights, projection)
        return -2 * total + 2 * self.n_parameters_

    @property
    def n_parameters_(self) -> int:
        """How many were fitted."""
        mixture, settings = self._fitted(), self.settings_
        held, dimension = held_parts(settings.fixed, len(mixture)), mixture.dimension
        weights, means, covariances = (int((~flags).sum()) for flags in held)
        share = settings.background is not None and settings.background_share is None
        shapes = means * dimension + covariances * dimension * (dimension + 1) // 2
        return max(weights - 1, 0) + shapes + share

    def predict_proba(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        *,
        projection: ArrayLike | None = None,
    ) -> Floats:
        """Each point's chance of each component, (N, K); a background adds a column."""
        return memberships(*self._points(values, noise, None, projection))

    def predict(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        *,
        projection: ArrayLike | None = None,
    ) -> NDArray[np.intp]:
        """Each point's likeliest component, (N,); K stands for the background."""
        return self.predict_proba(values, noise, projection=projection).argmax(axis=1)

    def posterior(
        self,
        values: ArrayLike,
        noise: ArrayLike | None = None,
        *,
        projection: ArrayLike | None = None,
    ) -> tuple[Floats, Floats]:
        """The mean (N, D) and covariance (N, D, D) of where each point truly is.

        They suppose that it belongs to a component, and not to the background.
        """
        return posterior_moments(*self._points(values, noise, None, projection))

    def condition(self, values: ArrayLike, noise: ArrayLike | None = None) -> Mixture:
        """The mixture on the axes that one point (D,) lacks, given the others."""
        mixture = self._fitted()
        self._check_names(values)
        return mixture.conditional(*measurements(values, noise, self.units_))

    def sample(self, n_samples: int = 1, seed: int | None = None) -> Floats:
        """Draws (n_samples, D) from the components, with no noise and no selection."""
        return self._fitted().sample(n_samples, self.seed if seed is None else seed)

    def save(self, path: PathLike) -> None:
        """Write the fit as JSON. Functions are left out: see `load`."""
        mixture, given = self._fitted(), vars(self.settings_)
        settings = {name: None if callable(v) else v for name, v in given.items()}
        if settings["fixed"] is not None:
            held = held_parts(settings["fixed"], len(mixture))._asdict()
            settings["fixed"] = {name: np.flatnonzero(held[name]) for name in held}
        StoredXD(
            settings,
            **vars(mixture),
            background_share=self.background_share_,
            report=self.report_,
            columns=self.n_features_in_,
            units=[name_of(unit) if unit else None for unit in self.units_],
            names=self.names_,
            projected=self.projected_,
            functions=_functions(self.observer_),
        ).save(path)

    @classmethod
    def load(
        cls,
        path: PathLike,
        selection: OfPoints | None = None,
        noise_at: OfPoints | None = None,
    ) -> Self:
        """What `save` wrote. It needs again the functions that `fit` was given."""
        from astropy.units import Unit

        stored = StoredXD.load(path)
        model = cls(**stored.settings)
        model.observer_ = _observer(selection, noise_at)
        if _functions(model.observer_) != stored.functions:
            needed = " and ".join(stored.functions) or "no selection"
            raise InputError(f"{path}: was fitted with {needed}; give load the same")
        model.settings_ = FitSettings(**stored.settings)
        model.mixture_ = Mixture(stored.weights, stored.means, stored.covariances)
        model.background_share_, model.report_ = stored.background_share, stored.report
        model.units_ = [
            unit and Unit(unit, parse_strict="silent") for unit in stored.units
        ]
        model.names_, model.n_features_in_ = stored.names, stored.columns
        model.projected_ = stored.projected
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fitted(self) -> Mixture:
        if not hasattr(self, "mixture_"):
            raise UnfittedError("this XD has not been fitted yet; call fit first")
        return self.mixture_

    def _settings(self, units: list[Any]) -> FitSettings:
        """With plain numbers in `units`."""
        given, widths = self.regulariser, differences(units)
        if not callable(given):
            given = alongside("regulariser", given, widths, 2)
        return replace(
            FitSettings(**self.get_params(deep=False)),
            floor=alongside("floor", self.floor, widths),
            regulariser=given,
            background=alongside("background", self.background, units),
        )

    def _check_names(self, values: Any) -> None:
        if self.names_ and (names := names_of(values)) and names != self.names_:
            raise InputError(f"the columns must be {self.names_}, not {names}")

    def _points(
        self, values: Any, noise: Any, weights: Any, projection: Any
    ) -> tuple[Points, Components]:
        mixture = self._fitted()
        if self.projected_ and projection is None:
            raise InputError(
                "this XD was fitted with a projection, and needs one here too; "
                "scikit-learn hands it on if enable_metadata_routing is set"
            )
        if projection is None:
            self._check_names(values)
        points = Points(
            *measurements(values, noise, self.units_),
            pure_numbers("weights", weights),
            pure_numbers("projection", projection),
            self.settings_.background,
            mixture.frame(),
        )
        points.check_dimension(mixture)
        return points, Components.scaled(mixture, points.frame, self.background_share_)

    def _scores(self, points: Points, components: Components) -> Floats:
        scores = log_likelihoods(points, components)
        if self.observer_:
            sieve = Sieve(points, components, self.observer_, self.settings_.seed)
            draws = draws_for(max(_LEAST_DRAWS, _DRAWS_A_POINT * points.count))
            scores += sieve.log_chances - np.log(sieve.completeness(components, draws))
        return scores

    def _total(self, *given: Any) -> tuple[float, Points]:
        """ln L, and the points."""
        points, components = self._points(*given)
        counted = np.where(points.weights > 0, self._scores(points, components), 0)
        return float((counted * points.weights).sum()), points


def _observer(selection: Any, noise_at: Any) -> Observer | None:
    return None if selection is noise_at is None else Observer(selection, noise_at)


def _functions(observer: Observer | None) -> list[str]:
    return [name for name, given in vars(observer).items() if given] if observer else []
