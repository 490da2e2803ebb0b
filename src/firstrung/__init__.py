"""TRGB calibration and parallax de-noising: the first rung of the distance ladder.

Each name is imported when it is first used, so that `import firstrung` costs nothing.
docs/api.md describes them.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "denoise.dust": ["iterate_dust"],
    "xd.mixture": ["Mixture"],
    "denoise.pipeline": ["denoise_file", "denoise_table"],
    "denoise.prior.conditional.model": ["ConditionalPrior"],
    "denoise.prior.diagram.model": ["Prior"],
    "denoise.prior.stored": ["read_prior", "write_prior"],
    "denoise.sky.run": ["denoise_sky"],
    "denoise.steps": ["apply_prior", "fit_prior", "posterior_pdf"],
    "xd.estimator": ["XD"],
    "errors": ["FirstrungError", "FitError", "InputError"],
    "sample.selection": ["Selection"],
    "simulate.galaxy": ["draw_galaxy"],
    "simulate.giants": ["simulate_giants", "simulate_populations"],
    "simulate.tgas": ["draw_stars"],
    "tables.read": ["read_stars", "read_table"],
    "tables.write": ["write_table"],
    "tip.adopt": ["adopt_tip", "likelihood_ratio"],
    "tip.calibration.result": ["Calibration", "hubble_constant"],
    "tip.calibration.settings": ["Priors"],
    "tip.calibration.coverage": ["summarise_mocks"],
    "tip.field.fit": ["fit_field", "fit_giants"],
    "tip.galaxy.fit": ["fit_galaxy"],
    "tip.galaxy.zero_point": ["ZeroPoint"],
    "tip.field.giants": ["load_giants"],
    "tip.field.goodness": ["goodness_of_fit"],
    "tip.field.profiles": ["profile_likelihood"],
    "tip.field.likelihood": ["FieldLikelihood"],
    "tip.calibration.posterior": ["calibrate"],
    "tip.calibration.recovery": ["recover", "survey_experiment"],
    "tip.field.result": ["FieldFit"],
    "tip.galaxy.result": ["GalaxyFit"],
    "tip.result": ["Fit"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'firstrung' has no attribute {name!r}")
    return getattr(import_module(f"firstrung.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
