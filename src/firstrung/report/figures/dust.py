"""The dust correction: Anderson et al. (2018), Figure 3, and its convergence."""

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from firstrung.numerics.sphere import galactic
from firstrung.report.figures.density import cell_means
from firstrung.report.figures.style import PAGE, new_figure


def plot_reddening(stars: pd.DataFrame) -> Figure:
    """The mean `reddening` applied to the stars, over the sky."""
    ra, dec, reddening = stars[["ra", "dec", "reddening"]].to_numpy().T
    longitude, latitude = np.radians(galactic(ra, dec))
    rows = int(np.clip(np.sqrt(reddening.size / 16), 18, 150))
    # Longitude grows to the left. Cells are of equal area.
    x, sin_b = np.pi - (longitude + np.pi) % (2 * np.pi), np.sin(latitude)
    limits = (-np.pi, np.pi), (-1, 1)
    cells = cell_means(x, sin_b, reddening, limits, (rows, 2 * rows))
    figure = new_figure(PAGE, 3.6)
    axes = figure.add_subplot(projection="hammer", facecolor="0.85")
    mesh = axes.pcolormesh(
        np.linspace(-np.pi, np.pi, 2 * rows + 1),
        np.arcsin(np.linspace(-1, 1, rows + 1)),
        cells,
        cmap="YlOrBr",
        norm=PowerNorm(0.6, 0, max(np.nanquantile(cells, 0.995), 0.01)),
        rasterized=True,
    )
    ticks = np.arange(-120, 121, 60)
    axes.set_xticks(np.radians(ticks), [f"{-tick % 360}°" for tick in ticks])
    axes.set_yticks(
        np.radians([-60, -30, 0, 30, 60]), ["−60°", "−30°", "0°", "30°", "60°"]
    )
    for label in axes.get_xticklabels():
        label.set_bbox({"color": "white", "alpha": 0.7, "pad": 0.5})
    axes.grid(color="0.4", linewidth=0.3)
    axes.set(xlabel="Galactic longitude", ylabel="Galactic latitude")
    figure.colorbar(mesh, label="mean $E(B-V)$ (mag)", shrink=0.7, extend="max")
    return figure


def plot_convergence(rounds: pd.DataFrame) -> Figure:
    """`rounds` is that of a `denoise.dust.DustSolution`."""
    figure = new_figure(PAGE, 2.8)
    left, right = figure.subplots(1, 2, sharex=True)
    left.plot(rounds["round"], rounds["mean_reddening"], "o-", markersize=3)
    left.set(xlabel="round", ylabel="mean $E(B-V)$ (mag)")
    left.ticklabel_format(useOffset=False)
    left.locator_params(axis="x", integer=True)
    for name in ("largest", "rms", "median"):
        mismatch = rounds[f"{name}_mismatch"]
        right.plot(
            rounds["round"], mismatch.where(mismatch > 0), "o-", ms=3, label=name
        )
    right.set(xlabel="round", ylabel="|map − applied $E(B-V)$| (mag)", yscale="log")
    right.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure
