"""Field giants with known truth, drawn forward: luminosity, distance, noise, selection.

Nothing here integrates, so these stars are an independent test of the likelihood.
`truth` holds tip, alpha, beta, gamma and the density law's parameters, and may hold a
parallax_offset (observed = 1/D + offset, in mas).
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.branch.density import law_from
from firstrung.branch.random_magnitudes import draw_magnitudes
from firstrung.branch.truth import Truth
from firstrung.branch.typical import DENSITY
from firstrung.errors import InputError
from firstrung.sample.nominal import nominal_parallax
from firstrung.sample.selection import Selection

TRUTH = Truth().model_dump()

_SIGMAS = 5.5  # Stars that need more noise than this to be selected are not drawn.
_BATCH = 1 << 16
_MOST_DRAWS = 3e7  # For one star.


def redraw_giants(
    design: pd.DataFrame | Mapping[str, NDArray],
    truth: Mapping[str, float],
    *,
    selection: Selection,
    density: str = DENSITY,
    error_trend: float = 0.0,
    seed: int | np.random.Generator = 0,
) -> pd.DataFrame:
    """For each row's two errors and sin_b, draw until a star is selected.

    With an `error_trend`, in dex per mag, a row's parallax error holds at the middle of
    the magnitude range, and a star's follows its own magnitude.
    """
    rng = np.random.default_rng(seed)
    kept = {n: np.asarray(design[n]) for n in ("mag_error", "parallax_error", "sin_b")}
    given = np.column_stack(list(kept.values()))
    names = ("absolute_mag", "distance", "mag", "parallax", "parallax_error")
    drawn = np.full((len(names), len(given)), np.nan)
    waiting, draws = np.arange(len(given)), np.zeros(len(given))
    while len(waiting):
        rows = waiting[: _BATCH // 8]
        # A row that has often failed gets more tries, and a few rows fill no batch.
        tries = int(min(max(8, draws[rows[0]] / 2), _BATCH // len(rows)))
        owner, stars = _draw_selected(
            given[rows], tries, truth, selection, density, error_trend, rng
        )
        done, first = np.unique(owner, return_index=True)
        drawn[:, rows[done]] = [stars[name][first] for name in names]
        draws[rows] += tries
        if draws[rows[0]] > _MOST_DRAWS:
            raise InputError(
                f"cannot simulate this model: no star in {_MOST_DRAWS:.0e} is selected"
            )
        waiting = waiting[np.isnan(drawn[0, waiting])]

    kept |= dict(zip(names, drawn, strict=True))
    table = pd.DataFrame({"source_id": np.arange(1, len(given) + 1), **kept})
    table.attrs = {
        "selection": selection.model_dump(),
        "simulated": True,
        "truth": {**truth},
    }
    return table


def _draw_selected(
    design: NDArray,
    tries: int,
    truth: Mapping[str, float],
    selection: Selection,
    density: str,
    error_trend: float,
    rng: np.random.Generator,
) -> tuple[NDArray[np.intp], dict[str, NDArray]]:
    """Draw `tries` stars a row. Returns the selected ones' rows, and those stars."""
    mag_error, parallax_error, sin_b = design.T
    law, offset = law_from(density, truth), truth.get("parallax_offset", 0.0)
    bright, faint = selection.mag_range
    nearest = nominal_parallax(faint, selection.abs_range[1])
    largest = parallax_error * 10 ** (abs(error_trend) * (faint - bright) / 2)
    nearest = nearest + _SIGMAS * largest + abs(offset)
    faintest = faint + _SIGMAS * mag_error + 5 * np.log10(nearest) - 10
    brightest = bright - _SIGMAS * mag_error - 5 * np.log10(30 * law.reach(0.1)) - 10

    shape = (tries, len(design))
    absolute = draw_magnitudes(shape, truth, brightest, faintest, rng)
    distance = law.draw(np.broadcast_to(sin_b, shape), rng)
    mag = absolute + 5 * np.log10(distance) + 10 + mag_error * rng.normal(size=shape)
    seen = np.flatnonzero((bright <= mag) & (mag <= faint))
    owner = seen % len(design)
    absolute, distance, mag = (x.ravel()[seen] for x in (absolute, distance, mag))
    error = parallax_error[owner] * 10 ** (error_trend * (mag - (bright + faint) / 2))
    parallax = rng.normal(1 / distance + offset, error)
    stars = {
        "absolute_mag": absolute,
        "distance": distance,
        "mag": mag,
        "parallax": parallax,
        "parallax_error": error,
    }
    selected = selection.contains(mag, parallax)
    return owner[selected], {name: column[selected] for name, column in stars.items()}
