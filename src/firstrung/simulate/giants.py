"""Samples of field giants with known truth. `branch.mock_giants` describes `truth`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from firstrung.archives.criteria import Limits
from firstrung.branch.mock_giants import TRUTH, redraw_giants
from firstrung.branch.typical import DENSITY, REDDEST
from firstrung.errors import InputError
from firstrung.numerics.arrays import numbers_in
from firstrung.sample.selection import LI2022, LI2023, Selection
from firstrung.simulate.milky_way import draw_giants
from firstrung.simulate.settings import Simulation

SELECTION = LI2022
SIN_B_MIN = float(np.sin(np.radians(Limits().min_latitude)))

# A sky reaches beyond each cut, so that stars scatter both ways.
_MAG_MARGIN, _ABS_MARGIN = 0.3, 1.7


def simulate_giants(
    count: int = 4034,
    truth: Mapping[str, float] = TRUTH,
    *,
    mag_error: float = 0.084,
    parallax_error: float = 0.019,
    selection: Selection = SELECTION,
    density: str = DENSITY,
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


def simulate_populations(
    count: int = 1613,
    truth: Mapping[str, float] | None = None,
    *,
    mag_error: float = 0.012,
    parallax_error: float = 0.015,
    selection: Selection = LI2023,
    reddest: float = REDDEST,
    seed: int | np.random.Generator = 0,
) -> pd.DataFrame:
    """A selected sample of a thick disc and a halo, with V−I up to `reddest`.

    `truth` changes any of the simulated sky's values, and may hold a parallax_offset.
    The errors scatter about the given medians; those of parallax are as quoted, and
    too small by the truth's error_scale.
    """
    rng, truth = np.random.default_rng(seed), Simulation().truth | dict(truth or {})
    bright, faint = selection.mag_range
    mag_error = float(numbers_in("mag", mag_error))
    margin = _MAG_MARGIN + 5 * mag_error
    parts: list[pd.DataFrame] = []
    while sum(map(len, parts)) < count:
        stars = draw_giants(
            size := 5 * max(count, 1000),
            truth,
            mag_range=(bright - margin, faint + margin),
            faintest=selection.abs_range[1] + _ABS_MARGIN,
            sin_b_min=SIN_B_MIN,
            rng=rng,
        )
        of_mag, of_parallax = rng.lognormal(0, 0.25, (2, size))
        of_mag *= mag_error
        of_parallax *= numbers_in("mas", parallax_error)
        of_i, of_v = rng.normal(0, of_mag, (2, size))
        parallax = 1 / stars["distance"] + truth.get("parallax_offset", 0.0)
        stars = stars.assign(
            mag=stars["mag"] + of_i,
            mag_error=of_mag,
            colour=stars["colour"] + of_v - of_i,
            parallax=rng.normal(parallax, truth["error_scale"] * of_parallax),
            parallax_error=of_parallax,
        )
        inside = selection.contains(stars["mag"], stars["parallax"])
        parts.append(stars[inside & (stars["colour"] <= reddest)])
        if parts[-1].empty:
            raise InputError(f"cannot simulate this: no star in {size:,} is selected")
    table = pd.concat(parts, ignore_index=True)[:count]
    table.insert(0, "source_id", np.arange(1, count + 1))
    table["b"] = np.degrees(np.arcsin(table["sin_b"])) * rng.choice([-1, 1], count)
    table.attrs = {
        "selection": selection.model_dump(),
        "limits": {"colour_range": (0.0, min(reddest, 99.0))},
        "simulated": True,
        "truth": truth,
    }
    return table
