"""Samples of field giants with known truth. `branch.mock_giants` describes `truth`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.archives.criteria import Limits
from firstrung.branch.density import law_from
from firstrung.branch.mock_giants import TRUTH, redraw_giants
from firstrung.branch.random_magnitudes import draw_magnitudes
from firstrung.numerics.arrays import numbers_in
from firstrung.sample.selection import LI2022, Selection

SELECTION = LI2022
SIN_B_MIN = float(np.sin(np.radians(Limits().min_latitude)))

_BATCH = 1 << 16


def draw_population(
    count: int,
    truth: Mapping[str, float],
    *,
    mag_range: tuple[float, float],
    abs_range: tuple[float, float],
    sin_b_min: float = SIN_B_MIN,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """An exponential disc's giants whose true apparent magnitudes lie in `mag_range`.

    Returns absolute_mag, distance (kpc) and sin_b (absolute). The likelihood takes
    absolute magnitudes as unbounded, so `abs_range` should be far wider than any cut.
    """
    batches: list[NDArray] = []
    found = 0
    while found < count or not batches:
        # A sight line holds stars in proportion to 1 / sin³ b.
        sin_b = rng.uniform(1, sin_b_min**-2, _BATCH) ** -0.5
        distance = law_from("exponential", truth).draw(sin_b, rng)
        absolute = draw_magnitudes(_BATCH, truth, *abs_range, rng)
        mag = absolute + 5 * np.log10(distance) + 10
        seen = (mag_range[0] <= mag) & (mag <= mag_range[1])
        batches.append(np.column_stack([absolute, distance, sin_b])[seen])
        found += seen.sum()
    columns = ["absolute_mag", "distance", "sin_b"]
    return pd.DataFrame(np.concatenate(batches)[:count], columns=columns)


def simulate_giants(
    count: int = 4034,
    truth: Mapping[str, float] = TRUTH,
    *,
    mag_error: float = 0.084,
    parallax_error: float = 0.019,
    selection: Selection = SELECTION,
    density: str = "exponential",
    seed: int | np.random.Generator = 0,
) -> pd.DataFrame:
    """A selected sample at |b| > 36°, whose errors scatter about the given medians."""
    rng = np.random.default_rng(seed)
    design = pd.DataFrame(
        {
            "mag_error": numbers_in("mag", mag_error) * rng.lognormal(0, 0.3, count),
            "parallax_error": numbers_in("mas", parallax_error)
            * rng.lognormal(0, 0.3, count),
            "sin_b": rng.uniform(1, SIN_B_MIN**-2, count) ** -0.5,
        }
    )
    return redraw_giants(design, truth, selection=selection, density=density, seed=rng)
