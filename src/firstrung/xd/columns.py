"""Plain numbers from the tables, masked arrays and Quantities that users fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from firstrung.errors import InputError
from firstrung.numerics.arrays import numbers_in


def units_of(values: Any) -> list[Any]:
    """The unit of each column, or None; or just the one unit of an array."""
    return [getattr(part, "unit", None) for part in _columns(values) or [values]]


def without_units(values: Any, units: Sequence[Any], power: int = 1) -> Any:
    """Floats in `units` to that `power`, which are assumed where there are none.

    What is masked becomes NaN, which stands for a missing value.
    """
    if values is None:
        return None
    wanted = ["" if unit is None else str(unit**power) for unit in units]
    columns = _columns(values)
    if columns is None and len(set(wanted)) > 1 and getattr(values, "unit", None):
        raise InputError("one unit cannot suit columns of several units")
    if columns is None:
        return numbers_in(wanted[0], values)
    if len(wanted) not in (1, len(columns)):
        raise InputError(f"{len(wanted)} columns are needed, not {len(columns)}")
    wanted *= len(columns) // len(wanted)
    return np.column_stack(list(map(numbers_in, wanted, columns)))


def _columns(table: Any) -> list[Any] | None:
    if isinstance(table, Mapping):
        return list(table.values())
    if hasattr(table, "select_dtypes"):
        return [table[name].to_numpy(float, na_value=np.nan) for name in table]
    names = getattr(getattr(table, "dtype", None), "names", None)
    return names and [table[name] for name in names]
