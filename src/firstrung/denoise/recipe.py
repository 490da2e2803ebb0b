"""What a run's options mean for the table reader and for the fit."""

import logging
from dataclasses import replace
from typing import Any

import pandas as pd

from firstrung.denoise.options import Options
from firstrung.denoise.prior.features import ErrorModel, Features
from firstrung.denoise.prior.stored import Prior, read_prior
from firstrung.denoise.prior.training import estimate_error_scale
from firstrung.errors import InputError
from firstrung.tables.names import DENOISING_BANDS

# Of a larger table, a random sample trains the prior.
MOST_TRAINING_STARS = 2_000_000
MOST_SAMPLES = 500

_SCALE_STARS = 200_000
_FURTHER_COLOURS = [f"colour_{number}" for number in range(2, 7)]

logger = logging.getLogger(__name__)


def stored_prior(options: Options) -> Prior | None:
    """The prior to apply, with any error scale and floor that are given."""
    if not 0 <= options.samples <= MOST_SAMPLES:
        raise InputError(f"samples must be 0 to {MOST_SAMPLES}, not {options.samples}")
    if options.extinction and not options.dust_map:
        raise InputError("extinction ratios need a dust map")
    if (prior := options.prior) is None:
        return None
    name = "the prior" if isinstance(prior, Prior) else prior
    prior = prior if isinstance(prior, Prior) else read_prior(prior)
    if options.components or options.error_scale == "auto":
        raise InputError(f"{name}: is already fitted; components and auto need a fit")
    for feature in ("proper_motion", "context"):
        if getattr(options, feature) and not getattr(prior.features, feature):
            raise InputError(f"{name}: was fitted without {feature.replace('_', ' ')}")
    return replace(prior, errors=_errors(options, prior.errors))


def _errors(options: Options, usual: ErrorModel) -> ErrorModel:
    given: dict[str, Any] = {"scale": options.error_scale, "floor": options.error_floor}
    given["photometric"] = False if options.paper else None
    return replace(usual, **{k: v for k, v in given.items() if v not in (None, "auto")})


def table_request(options: Options, stored: Prior | None) -> dict[str, Any]:
    """What to ask of the table reader."""
    if len(options.extra_colours) > len(_FURTHER_COLOURS):
        raise InputError(f"at most {len(_FURTHER_COLOURS)} extra colours can be used")
    colours = ["colour", *_FURTHER_COLOURS]
    for name in sorted(options.bands.keys() - {"mag", *colours}):
        raise InputError(f"a band belongs to mag or a colour, not to {name}")
    columns = dict(zip(_FURTHER_COLOURS, options.extra_colours, strict=False))
    bands = list(DENOISING_BANDS)
    features = Features(proper_motion=options.proper_motion, positions=False)
    if stored:
        # In a table with several bands, take the prior's.
        features, colours = stored.features, list(stored.features.colours)
        bands.sort(key=lambda option: option.mag != features.bands.get("mag"))
        named = {n: band for n, band in features.bands.items() if n in _FURTHER_COLOURS}
        if len(columns) >= len(colours):
            raise InputError(f"the prior has only {len(colours)} colour(s)")
        columns = named | columns
    place = ["ra", "dec"] * bool(options.dust_map)
    required = list(dict.fromkeys([*features.required, *place]))
    errors = [f"{name}_error" for name in ("mag", *colours)]
    optional = ["source_id", "ra", "dec", *colours, *errors]
    return {
        "required": required,
        "optional": [name for name in optional if name not in required],
        "columns": {**columns, **options.columns},
        "bands": bands,
    }


def fit_settings(stars: pd.DataFrame, options: Options) -> dict[str, Any]:
    """The arguments of `fit_prior`."""
    features = Features.of(
        stars, proper_motion=options.proper_motion, context=options.context
    )
    errors = _errors(options, ErrorModel())
    if options.error_scale == "auto":
        scale = estimate_error_scale(
            stars.iloc[:: 1 + len(stars) // _SCALE_STARS],
            features=features,
            errors=errors,
            seed=options.seed,
        )
        logger.info("Estimated error scale: %.3f ± %.3f", scale.value, scale.error)
        errors = replace(errors, scale=round(scale.value, 3))
    return {
        "components": 128 if options.components is None else options.components,
        "features": features,
        "errors": errors,
        "seed": options.seed,
        "regularise": not options.paper,
    }
