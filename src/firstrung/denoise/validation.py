"""How much more precise the posteriors are, and how accurate against later data."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from firstrung.denoise.paper.distance_prior import distance_prior_moments
from firstrung.denoise.settings import SCALE_LENGTH
from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.tables.read import column_names, read_stars

# Ranges of the catalogue's parallax over its error.
SUBSETS = {
    "all": (-np.inf, np.inf),
    "S/N < 2": (-np.inf, 2),
    "S/N 2-5": (2, 5),
    "S/N 5-10": (5, 10),
    "S/N > 10": (10, np.inf),
}
# The posterior's central intervals.
INTERVALS = {68: ("q16", "q84"), 95: ("q025", "q975")}
SCORED_COLUMNS = [
    "source_id",
    "parallax",
    "parallax_error",
    "parallax_mean",
    "parallax_std",
    "parallax_q50",
    *(f"parallax_{end}" for ends in INTERVALS.values() for end in ends),
]
_SIGMAS = {68: 0.99446, 95: 1.95996}


@dataclass(frozen=True)
class Precision:
    """What Anderson et al. quote. A gain is the catalogue's σ over the posterior's."""

    n_stars: int
    median_gain: float
    share_above_twofold: float
    share_improved: float
    mean_shift: float  # mas: posterior mean minus catalogue
    mean_shift_error: float


def precision(posteriors: pd.DataFrame) -> Precision:
    """The statistics of the stars that have a posterior. They show no accuracy."""
    gain = (posteriors["parallax_error"] / posteriors["parallax_std"]).dropna()
    shift = posteriors["parallax_mean"] - posteriors["parallax"]
    return Precision(
        n_stars=len(gain),
        median_gain=gain.median(),
        share_above_twofold=(gain > 2).mean(),
        share_improved=(gain >= 1).mean(),
        mean_shift=shift.mean(),
        mean_shift_error=shift.sem(),
    )


def read_later(
    path: PathLike, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """A table of later parallaxes. Its only such column may be, say, dr3_parallax."""
    named = [name for name in column_names(path) if name.lower().endswith("parallax")]
    columns = dict(columns or {})
    if len(named) == 1:
        columns.setdefault("parallax", named[0])
    required = ["source_id", "parallax"]
    return read_stars(path, required, ["parallax_error"], columns=columns)


def match_later(
    posteriors: pd.DataFrame, later: pd.DataFrame, source: str = "later parallaxes"
) -> pd.DataFrame:
    """The stars with a posterior and a later parallax, joined on `source_id`.

    `later` has `parallax` and perhaps `parallax_error`, which become `later_parallax`
    and `later_parallax_error`.
    """
    later = pd.DataFrame(
        {
            "source_id": later["source_id"],
            "later_parallax": later["parallax"],
            "later_parallax_error": later.get("parallax_error", 0.0),
        }
    ).dropna()
    numbers = later[["later_parallax", "later_parallax_error"]]
    later = later[np.isfinite(numbers).all(axis=1) & (numbers.iloc[:, 1] >= 0)]
    later = later.drop_duplicates()
    if (repeated := later["source_id"].duplicated()).any():
        name = later["source_id"][repeated].iloc[0]
        raise InputError(f"{source}: source_id {name} has two different parallaxes")
    stars = posteriors.dropna(subset=["source_id", "parallax_mean"])
    if {stars["source_id"].dtype.kind, later["source_id"].dtype.kind} != {"i"}:
        stars, later = (table.astype({"source_id": "str"}) for table in (stars, later))
    matched = stars.merge(later, on="source_id")
    if matched.empty:
        raise InputError(f"{source}: no source_id is that of a de-noised star")
    if matched["later_parallax"].equals(matched["parallax"]):
        raise InputError(f"{source}: these are the catalogue's own parallaxes")
    return matched


def score(matched: pd.DataFrame, scale_length: float = SCALE_LENGTH) -> pd.DataFrame:
    """Accuracy (mas) and coverage of three methods, overall and by signal to noise.

    The methods are the catalogue, the distance prior and the de-noised posteriors.
    The later error widens each interval in quadrature. The distance prior has
    moments only, so no `coverage_68` or `coverage_95`.
    """
    value, error = matched["parallax"], matched["parallax_error"]
    median = matched["parallax_q50"]
    catalogue = _outcomes(matched, value, error)
    denoised = _outcomes(matched, matched["parallax_mean"], matched["parallax_std"])
    for level, ends in INTERVALS.items():
        name, sigmas = f"coverage_{level}", _SIGMAS[level]
        low, high = (matched[f"parallax_{end}"] for end in ends)
        reach = sigmas * error
        catalogue[name] = _inside(matched, value, reach, reach, sigmas)
        denoised[name] = _inside(matched, median, median - low, high - median, sigmas)
    moments = distance_prior_moments(value, error, scale_length)
    methods = {
        "catalogue": catalogue,
        "distance prior": _outcomes(matched, *moments),
        "de-noised": denoised,
    }
    return pd.DataFrame(
        {"subset": subset, "method": method, **_summary(outcomes[chosen])}
        for subset, ends in SUBSETS.items()
        if (chosen := (value / error).between(*ends, inclusive="left")).any()
        for method, outcomes in methods.items()
    )


def _outcomes(matched: pd.DataFrame, mean: pd.Series, std: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "miss": mean - matched["later_parallax"],
            "std": std,
            "within_1_sigma": _inside(matched, mean, std, std, 1),
        }
    )


def _inside(
    matched: pd.DataFrame,
    centre: pd.Series,
    below: pd.Series,
    above: pd.Series,
    sigmas: float,
) -> pd.Series:
    offset = matched["later_parallax"] - centre
    reach = np.where(offset < 0, below, above)
    return offset.abs() <= np.hypot(reach, sigmas * matched["later_parallax_error"])


def _summary(outcomes: pd.DataFrame) -> dict[str, float]:
    return {
        "n_stars": len(outcomes),
        "median_absolute_error": outcomes["miss"].abs().median(),
        "median_bias": outcomes["miss"].median(),
        "median_quoted_error": outcomes["std"].median(),
        **outcomes.drop(columns=["miss", "std"]).mean(),
    }
