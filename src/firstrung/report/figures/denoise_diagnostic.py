"""One page that says whether to believe a de-noising run."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from firstrung.denoise.dereddening import dereddened
from firstrung.denoise.pipeline import Denoised
from firstrung.denoise.posterior.summaries import OUTSIDE_PRIOR
from firstrung.report.figures.style import (
    BLACK,
    BLUE,
    GREY,
    PAGE,
    RED,
    literal,
    new_figure,
)

_BINS = 120


def plot_diagnostic(result: Denoised, title: str) -> Figure:
    """The colour-magnitude diagram three ways; the gain; and a check of the errors."""
    prior = result.prior
    stars = dereddened(result.table.dropna(subset=["parallax_mean"]))
    error = prior.errors.applied_to(stars["parallax_error"].to_numpy(float))
    stars = stars.assign(error=error)
    figure = new_figure(PAGE, 6.4)
    counts = ", ".join(
        f"{count:,} {flag.replace('_', ' ') or 'de-noised'}"
        for flag, count in sorted(result.flags.items())
    )
    figure.suptitle(f"{literal(title)}: {counts}", size="medium", wrap=True)
    good = stars[stars["flag"] == ""]
    if len(good):
        rows = figure.add_gridspec(2, height_ratios=[4, 3])
        top, bottom = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
        _diagrams(top.subplots(1, 3, sharex=True, sharey=True), stars, result)
        left, middle, right = bottom.subplots(1, 3)
        _gain(left, good)
        _shifts(middle, good)
        _mean_shift(right, good, prior.features.bands.get("mag", "Magnitude"))
    return figure


def _absolute(y: Any) -> Any:
    return 5 * np.log10(np.where(y > 0, y, np.nan)) - 10


def _diagrams(axes: Any, stars: pd.DataFrame, result: Denoised) -> None:
    prior = result.prior
    colour, per_mas = stars[prior.features.colours[0]], 10 ** (0.2 * stars["mag"])
    observed = _absolute(stars["parallax"] * per_mas)
    denoised = _absolute(stars["parallax_q50"] * per_mas)
    draws = prior.mixture.sample(max(len(stars), 10_000))
    drawn = _absolute(draws[:, -1])
    panels = {
        "Catalogue": (colour, observed, "Greys"),
        "Prior (noise-free draws)": (draws[:, 0], drawn, "Greens"),
        "Posterior medians": (colour, denoised, "Blues"),
    }
    ranges = [_range(colour, draws[:, 0]), _range(denoised, drawn)]
    for ax, (name, (x, y, colours)) in zip(axes, panels.items(), strict=True):
        counts = np.histogram2d(x, y, _BINS, ranges)[0].T
        norm = LogNorm(min(0.3, 2 / max(counts.max(), 1)), max(counts.max(), 2))
        extent = (*ranges[0], *ranges[1][::-1])
        ax.imshow(
            counts, colours, norm, aspect="auto", extent=extent, interpolation="none"
        )
        ax.set_title(name)
        ax.set_xlabel(literal(prior.features.bands.get("colour", "Colour")))
    outside = (stars["flag"] == OUTSIDE_PRIOR).to_numpy()
    if outside.any():
        marks = {"color": RED, "ms": 3, "mew": 0.6, "label": "outside the prior"}
        axes[2].plot(colour[outside], denoised[outside], "x", **marks)
        axes[2].legend(loc="center right", handletextpad=0, frameon=True)
    axes[0].set(xlim=ranges[0], ylim=ranges[1][::-1], ylabel="Absolute magnitude")


def _range(*samples: Any) -> tuple[float, float]:
    ends = [np.nanquantile(s, [0.001, 0.999]) for s in samples if np.isfinite(s).any()]
    low, high = np.min(ends), np.max(ends)
    return low - 0.1 * (high - low) - 0.01, high + 0.1 * (high - low) + 0.01


def _groups(values: pd.Series) -> pd.Series:
    """Labels of up to 16 equally full bins."""
    return (
        values.rank(method="first", pct=True)
        .mul(min(16, 1 + len(values) // 50))
        .pipe(np.ceil)
    )


def _gain(ax: Axes, stars: pd.DataFrame) -> None:
    ratio = stars["parallax_mean"] / stars["error"]
    groups = _groups(ratio)
    gains = (stars["error"] / stars["parallax_std"]).groupby(groups)
    places = ratio.groupby(groups).median()
    ends = gains.quantile(0.16), gains.quantile(0.84)
    ax.fill_between(places, *ends, color=BLUE, alpha=0.2, lw=0, label="central 68%")
    ax.plot(places, gains.median(), ".-", color=BLUE, label="median")
    ax.axhline(1, color=GREY, lw=0.8)
    ax.set(xscale="log", xlabel="Posterior mean / error", ylabel="Error / posterior σ")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.tick_params(which="minor", labelbottom=False)
    ax.set_title("Gain in precision")
    ax.legend()


def _shifts(ax: Axes, stars: pd.DataFrame) -> None:
    """How far the prior moves the stars, and whether their errors allow for that."""
    shift = (stars["parallax"] - stars["parallax_mean"]) / stars["error"]
    bins = np.linspace(-3.5, 3.5, 57)
    ax.hist(shift, bins.tolist(), density=True, histtype="step", color=BLUE, log=True)
    # With right errors these two add up to 1, by the law of total variance.
    total = (shift**2 + (stars["parallax_std"] / stars["error"]) ** 2).mean()
    ax.set_title(f"⟨shift² + σ²⟩ / error² = {total:.2f} (ideal: 1)")
    ax.set(xlabel="(Catalogue − posterior) / error", ylabel="Density")


def _mean_shift(ax: Axes, stars: pd.DataFrame, band: str) -> None:
    """A trend means that bright and faint stars are not one population."""
    groups = _groups(stars["mag"])
    shifts = ((stars["parallax"] - stars["parallax_mean"]) / stars["error"]).groupby(
        groups
    )
    places = stars["mag"].groupby(groups).median()
    ax.errorbar(places, shifts.mean(), shifts.sem(), fmt=".", color=BLACK, lw=0.8)
    ax.axhline(0, color=GREY, lw=0.8)
    ax.set_title("Mean shift (ideal: 0)")
    ax.set_xlabel(literal(band))
    ax.set_ylabel("(Catalogue − posterior) / error")
