"""The summary of a run, as Markdown."""

from collections.abc import Sequence

from firstrung.report.comparisons.lines import Comparison


def summary_text(name: str, rows: Sequence[Comparison]) -> str:
    lines = [f"# firstrung: results of `{name}`"]
    for topic in dict.fromkeys(row.topic for row in rows):
        mine = [row for row in rows if row.topic == topic]
        stamp = " (SIMULATED DATA)" if any(row.simulated for row in mine) else ""
        lines += ["", f"## {topic}{stamp}", ""]
        lines += [
            "| Quantity | This run | Reference | Source | Note |",
            "|---" * 5 + "|",
        ]
        lines += map(_line, mine)
    return "\n".join(lines) + "\n"


def _line(row: Comparison) -> str:
    cells = [
        row.quantity,
        _value(row.value, row.error) or "no result",
        _value(row.reference, row.reference_error),
        row.source,
        row.note,
    ]
    return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"


def _value(value: float | None, error: float | None) -> str:
    if value is None:
        return ""
    if error:
        digits = 3 if error < 0.5 else 1
        return f"{value:,.{digits}f} ± {error:,.{digits}f}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
