"""Stars of the two populations' model, for a sample's own directions and errors."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.branch.milky_way import FARTHEST, along_sight_lines
from firstrung.branch.random_magnitudes import count_between, draw_magnitudes
from firstrung.errors import InputError
from firstrung.tip.field.giants import Giants
from firstrung.tip.populations.model import Model

_SIGMAS = 5.0  # Stars that need more noise than this to be selected are not drawn.
# Within a cell of distance modulus, the density is taken as constant.
_CELL = 0.08
_EDGES = np.arange(2.0, 10 + 5 * np.log10(FARTHEST), _CELL)
_BLOCK, _BATCH, _MOST_BATCHES = 1024, 1 << 12, 3000
_DRAWN = ["mag", "colour", "parallax"]


def redraw_populations(
    giants: Giants, values: Mapping[str, float], rng: np.random.Generator
) -> pd.DataFrame:
    """For each star's direction and errors, draw until a star is selected."""
    stars = giants.stars[["mag_error", "parallax_error", "sin_b", "longitude", "north"]]
    stars.attrs = {}  # pandas would copy them at every step.
    drawn = np.empty((len(_DRAWN), len(stars)))
    # Stars of like errors can come from like distances.
    order = np.argsort(stars["parallax_error"].to_numpy(), kind="stable")
    for rows in np.array_split(order, 1 + len(order) // _BLOCK):
        drawn[:, rows] = _draw_block(
            replace(giants, stars=stars.iloc[rows]), values, rng
        )
    return stars.assign(**dict(zip(_DRAWN, drawn, strict=True)))


def _draw_block(
    giants: Giants, values: Mapping[str, float], rng: np.random.Generator
) -> NDArray[np.float64]:
    assert giants.limits
    model = Model.of(values)
    mag_error, error = giants.stars[["mag_error", "parallax_error"]].to_numpy().T
    nearest, brightest, faintest = _cells(giants, model)
    distances = 10 ** (0.2 * (nearest + _CELL / 2) - 2)
    weights = along_sight_lines(model.galaxy, distances[None], giants.directions)
    weights *= distances**3 * count_between(values, brightest, faintest)
    below = weights.reshape(len(giants), -1).cumsum(axis=1)
    below = (below / below[:, -1:] + np.arange(len(giants))[:, None]).ravel()

    drawn, waiting = np.empty((len(_DRAWN), len(giants))), np.arange(len(giants))
    for _ in range(_MOST_BATCHES):
        owner = waiting.repeat(min(_BATCH // len(waiting), 256))
        place = np.searchsorted(below, owner + rng.random(len(owner)))
        is_halo, cell = np.divmod(place % weights[0].size, len(nearest))
        modulus = nearest[cell] + _CELL * rng.random(len(owner))
        absolute = draw_magnitudes(
            len(owner), values, brightest[cell], faintest[cell], rng
        )
        absolute = rng.normal(absolute, mag_error[owner])
        laws = (
            law.draw(absolute - values["tip"], rng, mag_error[owner])
            for law in (model.halo, model.disc)
        )
        parallax = 10 ** (2 - 0.2 * modulus) + model.offset
        stars = {
            "mag": absolute + modulus,
            "colour": np.where(is_halo, *laws),
            "parallax": rng.normal(parallax, model.error_scale * error[owner]),
            "parallax_error": error[owner],
        }
        inside = giants.selection.contains(stars["mag"], stars["parallax"])
        kept = np.flatnonzero(inside & giants.limits.keeps(stars))
        done, first = np.unique(owner[kept], return_index=True)
        drawn[:, done] = [stars[name][kept[first]] for name in _DRAWN]
        if not len(waiting := np.setdiff1d(waiting, done)):
            return drawn
    raise InputError("cannot simulate this model: it selects next to no star")


def _cells(giants: Giants, model: Model) -> tuple[NDArray, NDArray, NDArray]:
    """Each cell's nearest modulus, and the range of M that can be selected from it."""
    (bright, faint), cuts = giants.selection.mag_range, giants.selection.abs_range
    blur = _SIGMAS * model.error_scale * giants.stars["parallax_error"].max()
    parallax = 10 ** (2 - 0.2 * _EDGES) + model.offset
    first = cuts[0] + 10 - 5 * np.log10((parallax[:-1] + blur).clip(min=1e-9))
    last = cuts[1] + 10 - 5 * np.log10((parallax[1:] - blur).clip(min=1e-9))
    first, last = first.clip(min=bright), last.clip(max=faint)
    margin = _SIGMAS * giants.stars["mag_error"].max()
    cells = _EDGES[:-1], first - _EDGES[1:] - margin, last - _EDGES[:-1] + margin
    nearest, brightest, faintest = (column[first < last] for column in cells)
    return nearest, brightest, faintest
