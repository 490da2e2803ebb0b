"""From the workflow's options for a catalogue to the arguments of a fit."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from firstrung.denoise.features import ErrorModel, Features


def fit_arguments(stars: pd.DataFrame, options: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords for `training.fit_prior`; `options` has `config.denoise.FIT_OPTIONS`."""
    return {
        "components": options["components"],
        "features": Features.of(stars, proper_motion=options["proper_motion"]),
        "errors": ErrorModel(
            options["error_scale"],
            options["error_floor"],
            options["photometric_errors"],
        ),
        "regularise": options["regularise"],
    }
