"""The galaxies' distances, side by side."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FormatStrFormatter

from firstrung.report.figures.style import BLACK, GREY, PAGE, RED, literal, new_figure


def plot_distances(rows: pd.DataFrame, zero_point: str) -> Figure:
    """`rows` are those of `report.distances.distance_table`."""
    rows = rows.sort_values("modulus").reset_index(drop=True)
    figure = new_figure(PAGE, 1.3 + 0.22 * len(rows))
    axes = figure.subplots()
    own = (rows["tip_error"] ** 2 + rows["extinction_error"] ** 2) ** 0.5
    for errors, colour, width, label in (
        (rows["modulus_error"], RED, 0.8, "With the zero point's error"),
        (own, BLACK, 2.4, "Tip and extinction alone"),
    ):
        ends = rows["modulus"] - errors, rows["modulus"] + errors
        axes.hlines(rows.index, *ends, color=colour, linewidth=width, label=label)
    for place, row in enumerate(rows.to_dict("records")):
        known = pd.notna(row["modulus"])
        text = (
            f"{row['modulus']:.2f} ± {row['modulus_error']:.2f}"
            if known
            else "no distance"
        )
        axes.text(
            1.01,
            place,
            text,
            transform=axes.get_yaxis_transform(),
            color=BLACK if known else GREY,
            va="center",
            fontsize="small",
        )
    axes.set_yticks(rows.index, map(literal, rows["galaxy"]), fontsize="small")
    axes.set(
        ylim=(len(rows) - 0.4, -0.6),
        xlabel=f"Distance modulus (mag), by the zero point of {literal(zero_point)}",
    )
    if rows["modulus"].notna().any():
        axes.set_xlim(rows["modulus"].min() - 0.6, rows["modulus"].max() + 0.6)
        _add_megaparsecs(axes)
        figure.legend(loc="outside upper center", ncols=2)
    return figure


def _add_megaparsecs(axes: Axes) -> None:
    """A scale of distance above an axis of distance modulus."""
    axes.tick_params(top=False)
    top = axes.twiny()
    limits = [10 ** (end / 5 - 5) for end in axes.get_xlim()]
    top.set(xscale="log", xlabel="Distance (Mpc)", xlim=limits)
    ticks = [m * 10.0**n for n in range(-2, 3) for m in (1, 1.5, 2, 3, 5, 7)]
    top.xaxis.set_major_locator(FixedLocator(ticks))
    top.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    top.minorticks_off()
