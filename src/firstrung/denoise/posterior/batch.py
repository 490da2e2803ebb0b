"""What each kind of prior hands to the summaries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstrung.xd.mixture import Floats


class Batch(NamedTuple):
    """The posteriors of some `rows`: (3, N, K) weights, means and widths of Gaussians.

    Those of the default prior are in ln parallax, and come with the mean and standard
    deviation of the parallax itself, (N, 2).
    """

    rows: NDArray[np.intp]
    mixtures: Floats
    moments: Floats | None = None
