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
_GIVEN = ["mag_error", "parallax_error", "sin_b", "longitude", "north"]
_DRAWN = ["mag", "colour", "parallax"]


class PopulationsMocks:
    """Draws samples like `giants` from the model of these `values`."""

    def __init__(self, giants: Giants, values: Mapping[str, float]) -> None:
        self._given = {name: giants.stars[name].to_numpy() for name in _GIVEN}
        # Stars of like errors can come from like distances.
        order = np.argsort(self._given["parallax_error"], kind="stable")
        self._blocks = [
            (rows, _Block(replace(giants, stars=giants.stars.iloc[rows]), values))
            for rows in np.array_split(order, 1 + len(order) // _BLOCK)
        ]

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """For each star's direction and errors, draw until a star is selected."""
        drawn = np.empty((len(_DRAWN), len(self._given["sin_b"])))
        for rows, block in self._blocks:
            drawn[:, rows] = block.draw(rng)
        return pd.DataFrame(self._given | dict(zip(_DRAWN, drawn, strict=True)))


class _Block:
    """Some stars, each with its chance of every population and cell of modulus."""

    def __init__(self, giants: Giants, values: Mapping[str, float]) -> None:
        assert giants.limits
        self.selection, self.limits = giants.selection, giants.limits
        self.values, self.model = values, Model.of(values)
        self.errors = giants.stars[["mag_error", "parallax_error"]].to_numpy().T
        self.cells = nearest, brightest, faintest = _cells(giants, self.model)
        distances = 10 ** (0.2 * (nearest + _CELL / 2) - 2)
        galaxy = self.model.galaxy
        weights = along_sight_lines(galaxy, distances[None], giants.directions)
        weights *= distances**3 * count_between(values, brightest, faintest)
        below = weights.reshape(len(giants), -1).cumsum(axis=1)
        self.below = (below / below[:, -1:] + np.arange(len(giants))[:, None]).ravel()

    def draw(self, rng: np.random.Generator) -> NDArray[np.float64]:
        count = self.errors.shape[1]
        drawn, waiting = np.empty((len(_DRAWN), count)), np.ones(count, bool)
        for _ in range(_MOST_BATCHES):
            rows = np.flatnonzero(waiting)
            tries = rows.repeat(min(_BATCH // len(rows), 256))
            owner, stars = self._in_window(tries, rng)
            kept = np.flatnonzero(self.limits.keeps(stars))
            done, first = np.unique(owner[kept], return_index=True)
            drawn[:, done] = [stars[name][kept[first]] for name in _DRAWN]
            waiting[done] = False
            if not waiting.any():
                return drawn
        raise InputError("cannot simulate this model: it selects next to no star")

    def _in_window(
        self, owner: NDArray, rng: np.random.Generator
    ) -> tuple[NDArray, dict[str, NDArray]]:
        """Draw a star for each `owner`. Returns the owners and stars in the window."""
        model, (nearest, brightest, faintest) = self.model, self.cells
        mag_error, error = self.errors[:, owner]
        place = np.searchsorted(self.below, owner + rng.random(len(owner)))
        half, cell = np.divmod(place, len(nearest))
        modulus = nearest[cell] + _CELL * rng.random(len(owner))
        ends = brightest[cell], faintest[cell]
        absolute = draw_magnitudes(len(owner), self.values, *ends, rng)
        absolute += mag_error * rng.standard_normal(len(owner))
        parallax = 10 ** (2 - 0.2 * modulus) + model.offset
        parallax += model.error_scale * error * rng.standard_normal(len(owner))
        inside = np.flatnonzero(self.selection.contains(absolute + modulus, parallax))
        colours = (
            law.draw(absolute[inside] - self.values["tip"], rng, mag_error[inside])
            for law in (model.halo, model.disc)
        )
        return owner[inside], {
            "mag": (absolute + modulus)[inside],
            "colour": np.where(half[inside] % 2, *colours),
            "parallax": parallax[inside],
            "parallax_error": error[inside],
        }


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
