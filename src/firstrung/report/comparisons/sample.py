"""A sample's counts and typical errors, beside those that the papers give."""

from dataclasses import replace

import pandas as pd

from firstrung.releases import release_of
from firstrung.report.comparisons.lines import Comparison
from firstrung.sample.cut_flow import CORRECTED, MEASURED, QUERIED, CutFlow

LI2022_COUNTS = {QUERIED: 125_424, MEASURED: 90_446, CORRECTED: 89_655}
_FINAL_COUNTS = {"simulated": 4034, "archives": 4034, "li2022": 4034, "li2023": 1613}
_LI2022_MEANS = {
    "mag_error": ("Mean error of I (mag)", 0.084),
    "parallax_error": ("Mean parallax error (mas)", 0.019),
}


def cut_flow_table(flow: CutFlow, source: str) -> pd.DataFrame:
    """`CutFlow.table` with a column `paper`, for a value of `giants.source`."""
    table = flow.table()
    counts = {**LI2022_COUNTS, flow.cuts[-1]: _FINAL_COUNTS.get(source)}
    return table.assign(paper=table["cut"].map(counts).astype("Int64"))


def compare_sample(giants: pd.DataFrame, cut_flow: pd.DataFrame) -> list[Comparison]:
    """Lines for the summary. A simulated sky has no counts worth comparing."""
    source, simulated = giants.attrs["source"], giants.attrs["simulated"]
    paper = "Li et al. 2023" if source == "li2023" else "Li et al. 2022"

    def line(quantity: str, value: float, reference: float | None) -> Comparison:
        if simulated or source == "table":
            return Comparison("Sample", quantity, value, simulated=simulated)
        return Comparison("Sample", quantity, value, reference=reference, source=paper)

    lines = [
        line(f"Stars after: {row.cut}", row.left, row.paper)
        for row in cut_flow[cut_flow["cut"].isin(LI2022_COUNTS)].itertuples()
        if not simulated
    ]
    final = line("Giants in the sample", len(giants), _FINAL_COUNTS.get(source))
    zero_point = giants.attrs.get("zero_point", "as in the table")
    note = f"Stars of {release_of(giants).title}; zero point: {zero_point}"
    lines.append(replace(final, note=note))
    if source != "li2023":
        for column, (quantity, mean) in _LI2022_MEANS.items():
            lines.append(line(quantity, giants[column].mean(), mean))
    return lines
