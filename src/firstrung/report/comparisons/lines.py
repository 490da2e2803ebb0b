"""One line of the summary, and the files in which rules hand lines on."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields

import pandas as pd

from firstrung.files import PathLike, write_text


@dataclass(frozen=True)
class Comparison:
    """One line of the summary. `source` names the reference: a paper, or "truth"."""

    topic: str
    quantity: str
    value: float | None
    error: float | None = None
    reference: float | None = None
    reference_error: float | None = None
    source: str = ""
    simulated: bool = False
    note: str = ""


def write_comparisons(rows: Iterable[Comparison], path: PathLike) -> None:
    columns = [field.name for field in fields(Comparison)]
    table = pd.DataFrame([asdict(row) for row in rows], columns=columns)
    write_text(table.to_csv(index=False, float_format="%.6g"), path)


def read_comparisons(path: PathLike) -> list[Comparison]:
    table = pd.read_csv(path).astype(object).fillna({"source": "", "note": ""})
    records = table.where(table.notna(), None).to_dict("records")
    return [Comparison(**record) for record in records]
