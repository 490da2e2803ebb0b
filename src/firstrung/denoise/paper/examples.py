"""The few stars that figures show one by one."""

import numpy as np
import pandas as pd

from firstrung.denoise.posterior.summaries import parallax_densities
from firstrung.denoise.prior.diagram.model import Prior

_DESCRIPTION = [
    "mag",
    "colour",
    "parallax",
    "parallax_error",
    "parallax_mean",
    "parallax_std",
]


def choose_examples(stars: pd.DataFrame) -> pd.DataFrame:
    """Five stars, at fixed ranks of their gain in precision from slight to large."""
    gain = stars["parallax_error"] / stars["parallax_std"]
    ranks = (np.array([0.1, 0.4, 0.6, 0.8, 0.95]) * len(stars)).astype(int)
    return stars.iloc[np.argpartition(gain.to_numpy(), ranks)[ranks]]


def parallax_curves(
    stars: pd.DataFrame,
    prior: Prior,
    window: tuple[float, float],
    grid: np.ndarray | None = None,
) -> pd.DataFrame:
    """Each star's `likelihood`, `prior` and `posterior` (per mas), a row a point.

    `stars` is a table of posteriors. Without a `grid` (mas), each has one of its own.
    """
    curves = []
    for index in range(len(stars)):
        star = stars.iloc[[index]]
        value, error = star[["parallax", "parallax_error"]].iloc[0]
        points = _grid(star.iloc[0]) if grid is None else grid
        peak = 1 / (np.sqrt(2 * np.pi) * error)
        curve = {
            "star": index,
            **star[_DESCRIPTION].iloc[0],
            "grid": points,
            "likelihood": peak * np.exp(-0.5 * ((points - value) / error) ** 2),
            "prior": parallax_densities(
                star, prior, points, window=window, measured=False
            )[0],
            "posterior": parallax_densities(star, prior, points, window=window)[0],
        }
        curves.append(pd.DataFrame(curve))
    columns = ["star", *_DESCRIPTION, "grid", "likelihood", "prior", "posterior"]
    return pd.concat(curves) if curves else pd.DataFrame(columns=columns, dtype=float)


def _grid(star: pd.Series) -> np.ndarray:
    centres, reach = star[["parallax", "parallax_mean"]], 4 * star["parallax_error"]
    return np.linspace(max(centres.min() - reach, 1e-3), centres.max() + reach, 600)
