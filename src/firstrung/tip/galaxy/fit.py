"""The fit of a galaxy's tip, from tables of stars to a distance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.errors import InputError
from firstrung.files import PathLike, name_of
from firstrung.tip.galaxy.field import FieldResult, measure_field
from firstrung.tip.galaxy.joint import combine
from firstrung.tip.galaxy.result import GalaxyFit
from firstrung.tip.galaxy.settings import FieldSettings
from firstrung.tip.galaxy.shape import Priors, checked_shape
from firstrung.tip.galaxy.stars import Photometry, TooFewStarsError, prepare_photometry
from firstrung.tip.galaxy.zero_point import ZeroPoint

Model = Literal["diagram", "paper"]


def fit_galaxy(table: Any, **options: Any) -> GalaxyFit:
    """Fit the tip of a galaxy's red giant branch, with alpha, beta and gamma.

    Args:
        table: A path, frame, astropy table or dict of I, F814W or F090W and its error,
            and best with a colour. A list of them are fields of one galaxy. An entry of
            the list may be a pair: a table, and a dict of that field's own settings.

    Keyword Args:
        artificial_stars: A table of `mag_in`, `mag_out` (empty if not recovered) and
            perhaps `colour_in`; or DOLPHOT's. It gives the loss, bias and scatter.
        guess, extinction, colour_range, ...: Any of `FieldSettings`.
        dust_maps: The SFD map's files. By default they are fetched if they are needed.
        zero_point: For the distance: "jang-lee", "rizzi" or a `ZeroPoint`.
        calibration: In its place, the tip's absolute magnitude and its error.
        model: "diagram", or the "paper"'s fit of magnitudes alone. The second is the
            default if the tip or both slopes are held, or `stay_on_edge` is false.
        fixed: Parameters to hold. The others are fitted.
        priors: Mean and standard deviation of Gaussian priors, by parameter.
        stay_on_edge: False lets free slopes draw the tip off the edge, as they do in
            the paper's fit of most real photometry.
        bootstrap: The number of resamplings of one field. By default there are 100 if
            the paper's model fits badly, and else none.
        seed: For the bootstrap.

    Raises:
        InputError: A table or an argument cannot be used.
        FitError: The stars show no tip.
    """
    return examine_galaxy(table, **options).fit()


@dataclass(frozen=True)
class Examination:
    """A galaxy's fields, read and scanned. They can be drawn even if they give no fit.

    A field with too few stars has no photometry, and a held tip needs no scan.
    """

    photometries: list[Photometry | None]
    results: list[FieldResult]
    model: Model
    options: dict[str, Any]
    distance: ZeroPoint | tuple[float, float] | None

    def fit(self) -> GalaxyFit:
        if self.model == "paper" and (photometry := self.photometries[0]):
            # Its optimiser is slow to load, and the default model does without it.
            from firstrung.tip.galaxy.paper import fit_paper

            fit = fit_paper(photometry, next(iter(self.results), None), **self.options)
        else:
            fit = combine(self.results)
        if isinstance(self.distance, ZeroPoint):
            return self.distance.distance_of(fit)
        return fit if self.distance is None else fit.with_distance(*self.distance)


def examine_galaxy(
    table: Any,
    *,
    zero_point: ZeroPoint | str | None = None,
    calibration: tuple[float, float] | None = None,
    model: Model | None = None,
    fixed: Mapping[str, float] | None = None,
    priors: Priors | None = None,
    stay_on_edge: bool = True,
    bootstrap: int | None = None,
    seed: int = 1,
    **reading: Any,
) -> Examination:
    """All of `fit_galaxy` but the verdict."""
    tables = list(table) if isinstance(table, list) else [table]
    if not tables:
        raise InputError("there is no table to fit")
    fixed, _ = checked_shape(fixed, priors or {}, bootstrap)
    if isinstance(zero_point, str):
        zero_point = ZeroPoint.published(zero_point)
    if zero_point and calibration is not None:
        raise InputError("give a zero point or a calibration, and not both")
    if zero_point and zero_point.shape is not None:
        fixed, model = zero_point.holding(fixed), model or zero_point.model
        priors = {**SLOPE_PRIORS, **(priors or {}), **zero_point.priors}
    if model is None:
        slopes_held = len(tables) == 1 and SLOPE_PRIORS.keys() <= fixed.keys()
        by_paper = "tip" in fixed or slopes_held or not stay_on_edge
        model = "paper" if by_paper else "diagram"
    if model not in ("diagram", "paper"):
        raise InputError(f"no model is named {model!r}; choose diagram or paper")
    if len(tables) > 1 and (model == "paper" or bootstrap):
        raise InputError("the paper's fit and the bootstrap take one table at a time")
    if len(tables) > 1 and reading.get("artificial_stars") is not None:
        raise InputError("each field needs its own artificial stars")

    priors = SLOPE_PRIORS if priors is None else priors
    options: dict[str, Any] = {
        "fixed": fixed,
        "priors": priors,
        "bootstrap": bootstrap,
        "seed": seed,
    }
    photometries, results = [], []
    for one in _photometries(tables, reading):
        photometries.append(one if isinstance(one, Photometry) else None)
        if not isinstance(one, Photometry):
            results.append(one)
        elif model == "diagram":
            results.append(measure_field(one, **options))
        elif "tip" not in fixed:
            results.append(measure_field(one))
    return Examination(photometries, results, model, options, zero_point or calibration)


def _photometries(
    tables: Sequence[Any], reading: Mapping[str, Any]
) -> Iterator[Photometry | FieldResult]:
    """Each field's stars; or, among several, its refusal if it has too few."""
    for number, entry in enumerate(tables, 1):
        table, own = entry if isinstance(entry, tuple) else (entry, {})
        given = {**reading, **own}
        field = {name: value for name, value in given.items() if value is not None}
        artificial = field.pop("artificial_stars", None)
        source = name_of(table, "table" if len(tables) == 1 else f"table {number}")
        maps = field.pop("dust_maps", ()) or _dust_maps(FieldSettings(**field))
        try:
            yield prepare_photometry(
                table, artificial, source=source, dust_maps=maps, **field
            )
        except TooFewStarsError as error:
            if len(tables) == 1:
                raise
            yield FieldResult(source, str(error).removeprefix(f"{source}: "))


def _dust_maps(settings: FieldSettings) -> list[PathLike]:
    if not settings.dust_position:
        return []
    # The archive's client is slow to load, and most calls do without it.
    from firstrung.tip.galaxy.dust import fetch_dust_map

    return [fetch_dust_map(*settings.dust_position)]
