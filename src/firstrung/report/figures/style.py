"""The one look of every figure."""

from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from firstrung.files import PathLike, replacing

# Journal column widths, in inches.
COLUMN = 3.5
PAGE = 7.2

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLACK, GREY = "#1a1a1a", "#8c8c8c"
BLUE, RED, GREEN = "#0072b2", "#d55e00", "#009e73"
PURPLE, ORANGE, SKY = "#cc79a7", "#e69f00", "#56b4e9"

TIP_LABEL = r"$M_I^\mathrm{TRGB}$ (mag)"

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, PURPLE, ORANGE, SKY]),
    "axes.titlesize": "medium",
    "font.family": "STIXGeneral",
    "font.size": 10,
    "legend.fontsize": "small",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "xtick.direction": "in",
    "xtick.top": True,
    "ytick.direction": "in",
    "ytick.right": True,
}


def use_style(overrides: Mapping[Any, Any] | None = None) -> None:
    """Apply the style, then any matplotlib rcParams in `overrides`."""
    mpl.rcParams.update({**STYLE, **(overrides or {})})


def literal(text: str) -> str:
    """A user's text, such as a file's or a band's name, kept from being read as TeX."""
    return text.replace("$", r"\$")


def new_figure(width: float = COLUMN, height: float = 2.8) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Figure, paths: Iterable[PathLike], *, simulated: bool) -> None:
    """Write `figure` in each path's format, stamped if it shows simulated data."""
    if simulated:
        figure.supxlabel("SIMULATED DATA", x=0.99, ha="right", color=RED, size="small")
    # Laid out once for all formats. `savefig` would also draw each of them twice.
    if (dpi := mpl.rcParams["savefig.dpi"]) != "figure":
        figure.set_dpi(dpi)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    for path in paths:
        with replacing(path) as scratch:
            if scratch.suffix == ".png":
                figure.savefig(scratch, pil_kwargs={"compress_level": 1})
            else:
                figure.savefig(scratch)
