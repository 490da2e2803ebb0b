"""The whole configuration, checked at load."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import ValidationError

from firstrung.config.denoise import Denoise
from firstrung.config.galaxies import Galaxies
from firstrung.config.giants import Giants
from firstrung.config.section import Name, Section
from firstrung.config.tgas import Tgas
from firstrung.config.tip import Tip
from firstrung.errors import InputError

# The sections that a scenario may override: those on which the tip depends.
SCENARIO_SECTIONS = ("giants", "galaxies", "tip")


class Figures(Section):
    also: tuple[Literal["pdf", "svg"], ...] = ()
    """Formats to write beside each PNG."""
    style: dict[str, Any] = {}
    """matplotlib rcParams that override the built-in style."""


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
    scenarios: dict[Name, dict[str, Any]] = {}
    """Named variants, each a few overrides of `giants`, `galaxies` or `tip`."""


def load_runs(config: Mapping[str, Any]) -> dict[str, Settings]:
    """The baseline and each scenario, by the folder under `results/` that it fills."""
    baseline = _validated(config, "config")
    runs = {baseline.name: baseline}
    for name, overrides in baseline.scenarios.items():
        for section in sorted(overrides.keys() - SCENARIO_SECTIONS):
            raise InputError(
                f"config: scenarios.{name}.{section}: a scenario may override only "
                f"{', '.join(SCENARIO_SECTIONS)}"
            )
        runs[f"{baseline.name}/scenarios/{name}"] = _validated(
            _merged(config, overrides), f"config: scenarios.{name}"
        )
    return runs


def _merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if both else value
    return merged


def _validated(config: Mapping[str, Any], where: str) -> Settings:
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        faults = "; ".join(_describe(fault) for fault in error.errors())
        raise InputError(f"{where}: {faults}") from None


def _describe(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"unknown key {key}"
    message = fault["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
