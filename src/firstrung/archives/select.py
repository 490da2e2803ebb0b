"""A query of one of Gaia's tables, which can be asked piece by piece."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Select:
    """A query that can be counted, and split by ranges of its `source_id` column.

    `columns` maps each name in the result to its expression.
    """

    columns: Mapping[str, str]
    tables: str
    conditions: tuple[str, ...] = ()

    def adql(self, span: range | None = None, *, count: bool = False) -> str:
        conditions = list(self.conditions)
        if span is not None:
            key = self.columns["source_id"]
            conditions.append(f"{key} BETWEEN {span.start} AND {span.stop - 1}")
        wanted = ", ".join(
            column if column.endswith(f".{name}") else f"{column} AS {name}"
            for name, column in self.columns.items()
        )
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        return (
            f"SELECT {'COUNT(*) AS n' if count else wanted} FROM {self.tables}{where}"
        )
