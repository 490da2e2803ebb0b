"""Writing a table of text as CSV and LaTeX, and filling the pages' templates."""

import math
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from firstrung.files import PathLike, write_text

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # After the end of a row, these two would be options of that command.
    | {"[": "{[}", "*": "{*}"}
    | {"á": r"\'a", "í": r"\'i", "ó": r"\'o"}
    | {
        character: f"${symbol}$"
        for character, symbol in {
            "α": r"\alpha",
            "β": r"\beta",
            "γ": r"\gamma",
            "Δ": r"\Delta",
            "σ": r"\sigma",
            "ϖ": r"\varpi",
            "ω": r"\omega",
            "µ": r"\mu",
            "±": r"\pm",
            "∓": r"\mp",
            "×": r"\times",
            "≤": r"\le",
            "≥": r"\ge",
            "−": "-",
            "<": "<",
            ">": ">",
            "|": "|",
        }.items()
    }
)


def number(value: float | None, digits: int = 3, sign: str = "") -> str:
    """With a true minus sign; empty for a missing value."""
    if value is None or math.isnan(value):
        return ""
    return f"{value:{sign}z.{digits}f}".replace("-", "−")


def with_error(value: float | None, error: float | None, digits: int = 3) -> str:
    spread = number(error, digits) if error else ""
    return " ± ".join(filter(None, [number(value, digits), spread]))


def write_text_table(
    table: pd.DataFrame, paths: Sequence[PathLike], *, simulated: bool
) -> None:
    """As CSV, with hyphens for minus signs so that programs read it, and as LaTeX."""
    marked = table.assign(Data="simulated") if simulated else table
    write_text(marked.to_csv(index=False).replace("−", "-"), paths[0])
    write_latex(table, paths[1], simulated=simulated)


def write_latex(table: pd.DataFrame, path: PathLike, *, simulated: bool) -> None:
    """A table environment for the booktabs package; `attrs` holds the caption."""
    caption = table.attrs["caption"] + " SIMULATED DATA." * simulated

    def line(cells: Any) -> str:
        return " & ".join(str(cell).translate(_LATEX) for cell in cells) + r" \\"

    widths = (table[name].astype(str).str.len().max() for name in table)
    layout = "".join(r"p{0.5\linewidth}" if width > 45 else "l" for width in widths)
    lines = [
        r"\begin{table*}\centering\small",
        rf"\caption{{{caption.translate(_LATEX)}}}",
        rf"\begin{{tabular}}{{{layout}}}\toprule",
        line(table.columns) + r"\midrule",
        *map(line, table.itertuples(index=False)),
        r"\bottomrule\end{tabular}",
        r"\end{table*}",
    ]
    write_text("\n".join(lines) + "\n", path)


def write_page(template: PathLike, path: PathLike, **content: Any) -> None:
    """Fill a Jinja template. Everything put into it is escaped."""
    environment = Environment(
        loader=FileSystemLoader(Path(template).parent),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.globals |= {"number": number, "with_error": with_error}
    environment.filters["embed"] = _embedded
    write_text(environment.get_template(Path(template).name).render(content), path)


def _embedded(image: PathLike) -> str:
    return b64encode(Path(image).read_bytes()).decode()
