"""The cuts on a sample besides its window in magnitude and nominal M."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firstrung.branch.gaia_colours import BP_RP, g_minus_i, v_minus_i
from firstrung.sample.parallax_cuts import ParallaxCuts


@dataclass(frozen=True)
class Limits:
    """Limits on dereddened V−I, on dereddened G, and on the parallax."""

    colour_range: tuple[float, float]
    max_g_mag: float | None = None
    parallax: ParallaxCuts = field(default_factory=ParallaxCuts)

    def __str__(self) -> str:
        cuts = ["V−I {:.3g} to {:.3g}".format(*self.colour_range)]
        cuts += [f"dereddened G < {self.max_g_mag:.4g}"] if self.max_g_mag else []
        return " and ".join(cuts + [str(self.parallax)] * bool(self.parallax))

    def reddest(self, mag: ArrayLike) -> NDArray[np.float64]:
        """The reddest V−I that is kept at each I. A red star is faint in G."""
        if not self.max_g_mag:
            return np.full(np.shape(mag), self.colour_range[1], float)
        room = self.max_g_mag - np.asarray(mag)
        by_g = np.interp(room, g_minus_i(BP_RP), v_minus_i(BP_RP), right=1e3)
        return np.minimum(by_g, self.colour_range[1])

    def keeps(self, stars: Any) -> NDArray[np.bool_]:
        """Which rows of a frame, or of a dict of arrays, pass."""
        names = "mag", "colour", "parallax", "parallax_error"
        mag, colour, parallax, error = (np.asarray(stars[name]) for name in names)
        _, least, greatest = self.parallax.edges(error)
        in_colour = (self.colour_range[0] <= colour) & (colour <= self.reddest(mag))
        return in_colour & (least * (1 - 1e-12) <= parallax) & (parallax <= greatest)
