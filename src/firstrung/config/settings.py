"""The whole configuration, checked at load."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from pydantic import ValidationError, model_validator

from firstrung.config.denoise import Denoise
from firstrung.config.galaxies import Galaxies
from firstrung.config.giants import Giants
from firstrung.config.tgas import Tgas
from firstrung.config.tip import Tip
from firstrung.errors import InputError
from firstrung.settings import Name, Section, describe_faults


class Figures(Section):
    also: tuple[Literal["pdf", "svg"], ...] = ()
    """Formats to write beside each PNG."""
    style: dict[str, Any] = {}
    """matplotlib rcParams that override the built-in style."""


class Scenario(Section):
    name: Name
    """Its results go to `results/<name of the run>/scenarios/<name>/`."""
    only_for: tuple[str, ...] = ()
    """The values of `giants.source` for which it is run. Default: all."""
    giants: dict[str, Any] = {}
    """Overrides of `giants`."""
    galaxies: dict[str, Any] = {}
    """Overrides of `galaxies`."""
    tip: dict[str, Any] = {}
    """Overrides of `tip`, but not of `tip.calibration`."""
    calibrate: bool = False
    """Also calibrate the tip on its giants, with the model of disc and halo."""


class Settings(Section):
    name: Name = "default"
    """Results go to `results/<name>/`."""
    seed: int = 1
    """Seeds every simulation and every random start."""
    giants: Giants = Giants()
    galaxies: Galaxies = Galaxies()
    tip: Tip = Tip()
    tgas: Tgas = Tgas()
    denoise: Denoise = Denoise()
    figures: Figures = Figures()
    scenarios: tuple[Scenario, ...] = ()
    """Variants of the paper's recipe for the tip, to compare with the baseline."""

    @model_validator(mode="after")
    def _the_zero_point_is_made(self) -> Self:
        if self.galaxies.zero_point != "milky-way" or not self.galaxies.by_galaxy:
            return self
        if self.giants.source == "none" or not self.tip.calibration.enabled:
            raise ValueError(
                "`galaxies.zero_point: milky-way` needs this run's calibration; turn "
                "that on, or name another zero point, such as `jang-lee`"
            )
        mocks = self.galaxies.simulated and self.galaxies.distances is None
        if self.giants.source == "simulated" and not mocks:
            raise ValueError(
                "real galaxies cannot take their zero point from simulated giants"
            )
        return self

    @model_validator(mode="after")
    def _galaxies_suit_the_giants(self) -> Self:
        if self.giants.source == "none" or self.tip.betas != "galaxies":
            return self
        if self.giants.source != "simulated" and self.galaxies.simulated:
            raise ValueError(
                "real giants cannot take their shape from simulated galaxies: set "
                "`galaxies.source: published`, or change `tip.betas`"
            )
        if not self.galaxies.chosen:
            raise ValueError("`tip.betas` names the galaxies, and there are none")
        return self


def load_runs(
    config: Mapping[str, Any], check_file: Callable[[str], None] | None = None
) -> dict[str, Settings]:
    """The baseline and each scenario, by the folder under `results/` that it fills.

    `check_file` is called with every setting of the type `File`.
    """
    context = {"check_file": check_file}
    baseline = _validated(config, "config", context)
    runs = {baseline.name: baseline}
    if baseline.giants.source == "none":
        return runs
    for scenario in baseline.scenarios:
        where = f"config: scenario {scenario.name}"
        run = f"{baseline.name}/scenarios/{scenario.name}"
        if scenario.only_for and baseline.giants.source not in scenario.only_for:
            continue
        if run in runs:
            raise InputError(f"{where}: is named twice")
        if "calibration" in scenario.tip:
            raise InputError(f"{where}: tip.calibration is set for the baseline alone")
        overrides = scenario.model_dump(include={"giants", "galaxies", "tip"})
        runs[run] = _validated(_merged(config, overrides), where, context)
        if runs[run].giants.source == "none":
            raise InputError(f"{where}: has no giants, and so no tip")
    return runs


def _merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if both else value
    return merged


def _validated(config: Mapping[str, Any], where: str, context: object) -> Settings:
    try:
        return Settings.model_validate(config, context=context)
    except ValidationError as error:
        raise InputError(f"{where}: {describe_faults(error)}") from None
