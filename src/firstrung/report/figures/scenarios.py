"""The tip in each scenario."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from firstrung.report.figures.style import BLUE, GREY, ORANGE, TIP_LABEL, new_figure
from firstrung.tip.adopt import AdoptedTip
from firstrung.tip.calibration.result import Calibration


def plot_scenarios(
    tips: Mapping[str, AdoptedTip], calibrations: Mapping[str, Calibration]
) -> Figure:
    """The first is the baseline."""
    figure = new_figure(4.8, 1.5 + 0.35 * len(tips))
    axes = figure.subplots()
    values, rows = [adopted.tip for adopted in tips.values()], range(len(tips))
    statistical = [adopted.statistical for adopted in tips.values()]
    total = [adopted.total for adopted in tips.values()]
    axes.errorbar(
        values, rows, xerr=statistical, fmt="o", c=BLUE, lw=3, label="statistical"
    )
    axes.errorbar(
        values, rows, xerr=total, fmt="none", c=BLUE, capsize=3, label="with β"
    )
    if calibrations:
        axes.errorbar(
            [one.tip for one in calibrations.values()],
            [list(tips).index(name) + 0.25 for name in calibrations],
            xerr=[one.total for one in calibrations.values()],
            fmt="s",
            c=ORANGE,
            capsize=3,
            label="disc and halo",
        )
    axes.axvline(values[0], c=GREY, lw=0.7, ls=":")
    axes.set_yticks(rows, list(tips))
    axes.set(xlabel=TIP_LABEL, ylim=(len(tips) - 0.5, -0.5))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return figure
