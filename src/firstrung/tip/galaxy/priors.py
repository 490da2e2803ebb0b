"""What is expected of a galaxy's diagram before its stars are seen.

The slopes' priors are the literature's, and the tip's colour law is Jang & Lee's. The
others are the typical values and the spread, rounded up, of the rich fields in
docs/galaxies.md. None is about where the tip is.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.tip.galaxy.model import NAMES


class Expected(NamedTuple):
    """A Gaussian about `mean`, plus `by` times the parameter that it `follows`."""

    mean: float
    width: float
    follows: str | None = None
    by: float = 1.0


# In the form of `model.NAMES`. A sequence's colour is ln(V−I − 0.6) at the tip, and its
# bend is a share of its slope.
EXPECTED = {
    "alpha": Expected(*SLOPE_PRIORS["alpha"]),
    "beta": Expected(log(0.65), 0.25),
    "gamma": Expected(*SLOPE_PRIORS["gamma"]),
    "tip_slope": Expected(-0.007, 0.03),
    "tip_curvature": Expected(0.091, 0.04),
    "blur": Expected(log(0.02), 0.4),
    "noise": Expected(0.1, 0.2),
    # Dust reddens what it dims, so a narrow, blue branch has little of either.
    "dimmed_share": Expected(-0.6, 1.2, "rich_share", 0.5),
    "dimming": Expected(log(0.28), 0.25),
    "rich_share": Expected(-0.5, 1.5),
    "slope_above": Expected(0.3, 0.22),
    "poor_colour": Expected(0.05, 0.18),
    "poor_slope": Expected(0.33, 0.05),
    "poor_bend": Expected(0.06, 0.03),
    "poor_narrowing": Expected(0.1, 0.15),
    "poor_width": Expected(log(0.13), 0.4),
    "rich_colour": Expected(0.6, 0.35, "poor_colour"),
    "rich_slope": Expected(0.27, 0.17, "poor_slope"),
    "rich_bend": Expected(0.1, 0.05),
    "rich_narrowing": Expected(0.2, 0.2),
    "rich_width": Expected(log(0.28), 0.4),
    "onset": Expected(0.9, 0.18),
    "onset_width": Expected(log(0.16), 0.2),
    "young_share": Expected(-3.0, 2.5),
    "early_share": Expected(-1.0, 1.2),
    "asymptotic_colour": Expected(0.6, 0.35, "poor_colour"),
    "asymptotic_slope": Expected(0.2, 0.1, "poor_slope"),
    "asymptotic_bend": Expected(0.08, 0.03),
    "asymptotic_narrowing": Expected(0.15, 0.15),
    "asymptotic_width": Expected(log(0.33), 0.3),
    "clump_level": Expected(log(25), 0.7, "level"),
    "clump_depth": Expected(3.65, 0.2),
    "clump_height": Expected(log(0.22), 0.4),
    "clump_colour": Expected(0.9, 0.15),
    "clump_width": Expected(log(0.1), 0.5),
    "plume_slope": Expected(0.45, 0.12),
    "plume_colour": Expected(0.0, 0.15),
    "plume_width": Expected(log(0.18), 0.3),
    # Red supergiants come with the young stars of the blue plume.
    "supergiants_level": Expected(-0.2, 1.0, "plume_level"),
    "supergiants_slope": Expected(0.25, 0.1),
    "supergiants_colour": Expected(1.3, 0.15),
    "supergiants_width": Expected(log(0.12), 0.4),
    "faint_slope": Expected(0.55, 0.2),
    "faint_colour": Expected(0.8, 0.25),
    "faint_width": Expected(log(0.4), 0.3),
    "foreground_level": Expected(2.5, 2.0),
    "foreground_slope": Expected(0.1, 0.1),
    "foreground_colour": Expected(2.1, 0.4),
    "foreground_width": Expected(log(0.9), 0.25),
}
# Crowding scatters stars by more than their quoted errors. Without room for that, a
# soft edge is all taken for dimming, and the tip comes out bright. The wide scan gives
# no such room, as the asymptotic giants' onset would then pass for a tip.
CLOSE_BLUR = Expected(log(0.035), 0.8)
# So narrow a prior holds a parameter.
HELD = 1e-4


def expected_levels(stars_per_mag: float) -> dict[str, Expected]:
    """Wide priors on the numbers of stars, about those in the table."""
    level = log(stars_per_mag + 1)
    return {
        "level": Expected(level, 5.0),
        "plume_level": Expected(level - 5, 3.0),
        "faint_level": Expected(level - 4, 2.0),
    }


def expected_loss(band: str, end: float, error: float) -> dict[str, Expected]:
    """For a band in which the table ends at `end`, with errors of `error`.

    Stars are lost where they are hard to measure. A table that ends with errors under
    0.1 mag was cut, and its loss lies deeper: errors grow by about 0.3 dex a magnitude.
    """
    deeper = np.log10(0.1 / error) / 0.3 if 0 < error < 0.1 else 0.0
    return {
        f"{band}_limit": Expected(end + deeper, 0.7),
        f"{band}_softness": Expected(log(0.15), 0.7),
    }


def expected_measured_loss(
    band: str, limit: float, softness: float
) -> dict[str, Expected]:
    """From artificial stars. The widths allow for a loss that is not quite logistic."""
    return {
        f"{band}_limit": Expected(limit, 0.05),
        f"{band}_softness": Expected(log(softness), 0.15),
    }


def expected_shape(
    fixed: Mapping[str, float], priors: Mapping[str, tuple[float, float]]
) -> dict[str, Expected]:
    """A user's values and priors for α, β and γ."""
    given = {**priors, **{name: (value, HELD) for name, value in fixed.items()}}
    return {
        name: Expected(log(mean), width / mean)
        if name == "beta"
        else Expected(mean, width)
        for name, (mean, width) in given.items()
        if name != "tip"
    }


@dataclass(frozen=True)
class Prior:
    """A joint Gaussian over `model.NAMES`. `strides` are the longest safe steps."""

    expected: Mapping[str, Expected]
    mean: NDArray
    precision: NDArray[np.float64]
    strides: NDArray[np.float64]

    @classmethod
    def of(cls, expected: Mapping[str, Expected]) -> Self:
        each = [expected[name] for name in NAMES]
        links = np.eye(len(NAMES))
        for row, one in enumerate(each):
            if one.follows:
                links[row, NAMES.index(one.follows)] = -one.by
        widths = np.array([one.width for one in each])
        root = links / widths[:, None]
        mean = np.linalg.solve(links, [one.mean for one in each])
        return cls(expected, mean, root.T @ root, 1.5 * np.clip(widths, 0.01, 0.6))
