"""What the figures of both fits of a galaxy share: stars, counts and residuals."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from numpy.typing import NDArray

from firstrung.report.figures.style import BLACK, BLUE, GREY, literal
from firstrung.tip.galaxy.stars import Photometry

_MOST_POINTS = 30_000


def has_colours(photometry: Photometry) -> bool:
    stars = photometry.stars
    return "colour" in stars and bool(stars["colour"].notna().any())


def band_labels(photometry: Photometry) -> tuple[str, str]:
    """For the axes of magnitude and of colour."""
    dust = ", dereddened" if photometry.settings.extinction else ""
    band = photometry.bands.get("mag", "Magnitude")
    colour = photometry.bands.get("colour", "Colour").replace("-", " − ")
    return f"{literal(band)}{dust} (mag)", f"{literal(colour)} (mag)"


def draw_stars(axes: Axes, photometry: Photometry, shown: tuple[float, float]) -> None:
    """Those between the magnitudes `shown`; in grey, if a cut left them out."""
    stars = photometry.stars.assign(used=photometry.used).dropna(subset="colour")
    stars = stars[stars["mag"].between(*shown)]
    stars = stars.iloc[:: 1 + len(stars) // _MOST_POINTS]
    small = axes.get_position().width < 0.25
    size = np.clip((70 if small else 110) / np.sqrt(len(stars) + 1), 0.7, 2.5)
    kept = stars[stars["used"]]
    for part, colour in ((stars[~stars["used"]], GREY), (kept, BLACK)):
        style = {"color": colour, "markersize": size, "markeredgewidth": 0}
        axes.plot(part["colour"], part["mag"], "o", rasterized=True, **style)
    for edge in photometry.settings.colour_range or ():
        axes.axvline(edge, color=BLUE, linewidth=0.8)
    if len(kept):
        blue, red = kept["colour"].quantile([0.002, 0.998]).clip(-2, 8)
        axes.set_xlim(blue - 0.3, red + 0.3)
    axes.set_xlabel(band_labels(photometry)[1])


def label_counts(counts: Axes, residuals: Axes, width: float) -> None:
    """The axes of the stars in bins of this `width`, and of their residuals."""
    counts.set(xscale="log", xlabel=f"Stars per {width:.2f} mag")
    counts.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    counts.xaxis.set_minor_formatter(NullFormatter())
    residuals.axvline(0, color=GREY, linewidth=0.6)
    residuals.set_xlabel("Residual (σ)")


def draw_pulls(axes: Axes, pulls: NDArray, mag: NDArray) -> None:
    axes.plot(pulls, mag, "o", color=BLACK, markersize=2)
    reach = max(3.5, 1.15 * np.abs(pulls).max())
    axes.set(xlim=(-reach, reach), xticks=np.array([-1, 0, 1]) * int(0.75 * reach))
