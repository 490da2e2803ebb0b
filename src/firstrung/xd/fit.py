"""A whole fit, on plain arrays. `XD` adds units, masks and scikit-learn to it."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from firstrung.errors import InputError
from firstrung.xd.mixture import Floats, Mixture
from firstrung.xd.points import Points
from firstrung.xd.schedule import OUT_OF_PASSES, Fitter
from firstrung.xd.starts import first_guess
from firstrung.xd.steps import Components, Held, Restraint, hold

MAX_COMPONENTS = 2048
_FIRST_BACKGROUND = 0.2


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


@dataclass(eq=False, repr=False)
class FitSettings:
    """What a fit may be told. Its result depends on the seed, and not on the threads.

    Attributes:
        tolerance: stop when a full pass gains less than this in mean ln L.
        max_passes: or after this many full passes.
        floor: the least standard deviation of a component in any direction; one
            number, or one for each axis. By default 1e-4 of the data's spread.
        regulariser: Bovy's w, which makes the update (scatter + w) / (members + 1).
            Variances (D,), or a function that gives them (K, D) from the means.
        fixed: what keeps the values of `start`: the numbers of whole components, or
            some of "weights", "means" and "covariances", or a dict from these to the
            numbers of components.
        background: the lower and the upper corner of a box, in which a share of the
            observed values is uniform.
        background_share: that share, if it is not to be fitted.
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
    fixed: Any = None
    background: Any = None
    background_share: float | None = None
    stepwise: bool = True
    split_and_merge: int = 2
    precision: Literal["single", "double"] = "single"
    progress: bool = False


class Fitted(NamedTuple):
    mixture: Mixture
    background_share: float
    report: FitReport


def fit_mixture(
    settings: FitSettings,
    points: Points,
    start: Mixture | None = None,
    schedule: Callable[..., Fitter] = Fitter,
) -> Fitted:
    """The most likely mixture. A `start` near it sets the number of components."""
    _check(settings, points, start)
    generator = np.random.default_rng(settings.seed)
    restraint = _restraint(settings, points, start)
    share = settings.background_share or 0.0
    share = _FIRST_BACKGROUND if restraint.free_background else share
    with tqdm(
        desc="Fitting the mixture",
        bar_format="{desc}: {n:.1f} passes{postfix} [{elapsed}]",
        disable=None if settings.progress else True,
        leave=False,
    ) as bar:

        def show(passes: float, log_likelihood: float) -> None:
            bar.set_postfix_str(f"mean ln L {log_likelihood:.5f}", refresh=False)
            bar.update(passes)

        single = settings.precision == "single"
        fitter = schedule(points, restraint, generator, single, show)
        if start is None:
            now = first_guess(
                points.preview(generator), settings.n_components, generator
            )
        else:
            now = Components.scaled(start, points.frame)
        now = fitter.floored(now._replace(background=share))
        if start is None and settings.stepwise:
            now = fitter.search(now, settings.split_and_merge)
        now, reason = fitter.converge(now, settings.tolerance, settings.max_passes)
    mixture = Mixture(*now[:3]).transformed(points.scale, points.centre)
    if start and restraint.held:  # To the last digit, which scaling changes.
        found, given = (Components(*vars(m).values()) for m in (mixture, start))
        mixture = Mixture(*hold(found, given, restraint.held)[:3])
    report = FitReport(reason, fitter.passes, tuple(fitter.history))
    return Fitted(mixture, float(now.background), report)


def held_parts(fixed: Any, count: int) -> Held:
    """The setting `fixed`, as flags for `count` components."""
    flags = np.zeros((3, count), bool)
    try:
        if not isinstance(fixed, Mapping):
            parts = np.atleast_1d([] if fixed is None else fixed).tolist()
            if all(isinstance(part, str) for part in parts):
                fixed = dict.fromkeys(parts, range(count))
            else:
                fixed = dict.fromkeys(Held._fields, parts)
        for name, chosen in fixed.items():
            part = flags[Held._fields.index(name)]
            part[np.array(chosen) if np.size(chosen) else []] = True
            if np.asarray(chosen).dtype != bool and part.sum() != np.size(chosen):
                raise ValueError  # Such as flags of 0 and 1, as in Bovy's code.
    except (IndexError, ValueError):
        raise InputError(
            f"fixed takes weights, means, covariances and components from 0 to "
            f"{count - 1}, each once, not {fixed}"
        ) from None
    return Held(*flags)


def _check(settings: FitSettings, points: Points, start: Mixture | None) -> None:
    count, most = settings.n_components, min(points.count, MAX_COMPONENTS)
    if not isinstance(start, Mixture | None):
        raise InputError("start must be a Mixture(weights, means, covariances)")
    if start is not None:
        points.check_dimension(start)
    elif not (isinstance(count, Integral) and 1 <= count <= most):
        raise InputError(
            f"{points.count} points allow 1 to {most} components, not {count}"
        )
    elif settings.fixed is not None:
        raise InputError("what is fixed takes its values from start: give fit one")
    if settings.max_passes < 1 or settings.precision not in ("single", "double"):
        raise InputError("max_passes must be ≥ 1, and precision single or double")
    share = settings.background_share
    if share is not None and (points.box is None or not 0 <= share < 1):
        raise InputError(
            "background_share needs a background, and lies from 0 to below 1"
        )
    _ = (
        points.single if settings.precision == "single" else points.double
    )  # Checks rows.


def _restraint(
    settings: FitSettings, points: Points, start: Mixture | None
) -> Restraint:
    scale, centre, given = points.scale, points.centre, settings.regulariser
    floor = 1e-4 * scale if settings.floor is None else np.asarray(settings.floor)
    if floor.shape not in ((), (1,), scale.shape) or not np.isfinite(floor).all():
        raise InputError(
            f"floor must be one finite number or {len(scale)}, not {floor}"
        )

    def regulariser(means: Floats) -> Floats:
        found = np.asarray(given(means * scale + centre) if callable(given) else given)
        if found.shape[-1:] not in ((), (1,), scale.shape) or not (found >= 0).all():
            raise InputError(
                f"regulariser must be one variance or {len(scale)}, none negative"
            )
        return np.broadcast_to(found / scale**2, means.shape)

    holding = start is not None and settings.fixed is not None
    return Restraint(
        np.maximum(floor / scale, 1e-7),
        None if given is None else regulariser,
        held_parts(settings.fixed, len(start or ())) if holding else None,
        points.box is not None and settings.background_share is None,
    )
