"""A query of one of Gaia's tables, which can be asked piece by piece."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Select:
    """A query that can be counted, and split by ranges of its `source_id` column.

    `columns` maps each name in the result to its expression. If the conditions admit no
    |b| below `min_latitude`, `positions` selects the `source_id`, `ra` and `dec` of the
    whole table; the ranges in the Galactic plane can then be left out.
    """

    columns: Mapping[str, str]
    tables: str
    conditions: tuple[str, ...] = ()
    min_latitude: float = 0
    positions: "Select | None" = None

    def adql(
        self, span: range | None = None, *, count: bool = False, top: int = 0
    ) -> str:
        conditions = list(self.conditions)
        if span is not None:
            key = self.columns["source_id"]
            conditions.append(f"{key} BETWEEN {span.start} AND {span.stop - 1}")
        wanted = ", ".join(
            column if column.endswith(f".{name}") else f"{column} AS {name}"
            for name, column in self.columns.items()
        )
        start = f"SELECT TOP {top}" if top else "SELECT"
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        return (
            f"{start} {'COUNT(*) AS n' if count else wanted} FROM {self.tables}{where}"
        )

    def by_identifier(self) -> Self:
        """The same rows, but with `+ 0` in each comparison, which no index can serve.

        A database may otherwise go through the whole sky's bright stars for each range.
        """
        steered = (re.sub(r" (?=[<>]=? )", " + 0 ", one) for one in self.conditions)
        return replace(self, conditions=tuple(steered))
