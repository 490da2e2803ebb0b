"""The corner plot of the field giants' posterior."""

import numpy as np
import pandas as pd
from corner import corner
from matplotlib.figure import Figure

from firstrung.report.figures.style import BLUE, RED

_LABELS = {
    "tip": r"$M_I^\mathrm{TRGB}$",
    "alpha": r"$\alpha$",
    "beta": r"$\beta$",
    "gamma": r"$\gamma$",
    "scale_height": "$h$ (kpc)",
    "outer_height": "outer $h$ (kpc)",
}


def plot_corner(samples: pd.DataFrame, truth: dict[str, float] | None) -> Figure:
    """68% and 95% regions. `samples.attrs` holds the chain's checks."""
    side = 1.25 * len(samples.columns) + 1
    figure = corner(
        samples.to_numpy(),
        fig=Figure(figsize=(side, side)),
        labels=[_LABELS.get(name, name.replace("_", " ")) for name in samples],
        truths=truth and [truth.get(name) for name in samples],
        truth_color=RED,
        color=BLUE,
        range=[0.995] * len(samples.columns),
        levels=1 - np.exp(-0.5 * np.array([1.51, 2.45]) ** 2),
        smooth=1.0,
        plot_datapoints=False,
        plot_density=False,
        fill_contours=True,
        quantiles=[0.16, 0.84],
        max_n_ticks=3,
        labelpad=0.08,
        quiet=True,
    )
    figure.subplots_adjust(left=0.9 / side, bottom=0.9 / side)
    checks = samples.attrs
    low, middle, high = samples["tip"].quantile([0.1587, 0.5, 0.8413])
    errors = f"_{{{low - middle:.3f}}}^{{+{high - middle:.3f}}}"
    lines = [
        f"{_LABELS['tip']} $={middle:.3f}{errors}$",
        f"{checks['steps']:,} steps, correlation time {checks['correlation_time']:.0f}",
        rf"$\hat R={checks['r_hat']:.3f}$, acceptance {checks['acceptance']:.0%}",
        "converged" if checks["converged"] else "NOT CONVERGED: raise max_steps",
    ]
    figure.text(0.95, 0.95, "\n".join(lines), ha="right", va="top", size="large")
    return figure
