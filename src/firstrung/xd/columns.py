"""Plain numbers from the tables, masked arrays and Quantities that users fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from firstrung.errors import InputError
from firstrung.numerics.arrays import numbers_in
from firstrung.xd.mixture import Floats
from firstrung.xd.points import MAX_DIMENSION


def names_of(values: Any) -> list[str] | None:
    names = list(values.keys()) if hasattr(values, "keys") else _columns(values)
    return list(names) if names and all(isinstance(n, str) for n in names) else None


def units_of(values: Any) -> list[Any]:
    """The unit of each column, or None; or just the one unit of an array."""
    columns = _columns(values)
    if columns or (_unit(values) and _is_row(values)):
        return [_unit(part) for part in (columns.values() if columns else values)]
    return [_unit(values)]


def name_of(unit: Any) -> str:
    """Pure numbers are "1", to which a percentage converts; "" would be no unit."""
    return str(unit) or "1"


def differences(units: Sequence[Any]) -> list[Any]:
    """The units of errors and widths: mag for AB magnitudes, dex for log g."""
    return [getattr(unit, "function_unit", unit) for unit in units]


def measurements(values: Any, noise: Any, units: Sequence[Any]) -> tuple[Floats, Any]:
    """Values and their noise as floats in `units`, with NaN for a masked value.

    Bare values are taken to be in `units`, and bare noise in the square of the values'
    own. A value whose variance is masked is missing too.
    """
    numbers, own = in_units(values, units), units_of(values)
    if noise is None:
        return numbers, None
    if len(own) != len(units):
        own, units = (_each(some, numbers.shape[-1]) for some in (own, units))
    own = [mine or unit for mine, unit in zip(own, units, strict=True)]
    own, units = differences(own), differences(units)
    names, of_noise = names_of(values), names_of(noise)
    if names and of_noise and names != of_noise and set(names) == set(of_noise):
        raise InputError(f"the noise must have its columns in the order {names}")
    squares = alongside("noise", noise, own, 2)
    full = squares.ndim > numbers.ndim
    if squares.shape != numbers.shape + numbers.shape[-1:] * full:
        return numbers, squares  # `Points` says what is wrong.
    factors = np.array(
        [
            _numbers(name_of(b), 1 * a) if b else 1
            for a, b in zip(own, units, strict=True)
        ]
    )
    if (factors != 1).any():
        squares = squares * (np.outer(factors, factors) if full else factors**2)
    if (hidden := _mask(noise)).any():
        hidden = np.diagonal(hidden, axis1=-2, axis2=-1) if full else hidden
        numbers = np.where(hidden, np.nan, numbers)
    return numbers, squares


def in_units(values: Any, units: Sequence[Any] = (None,), power: int = 1) -> Any:
    """Floats in `units` to that `power`, which are assumed where there are none.

    What is masked becomes NaN, which stands for a missing value.
    """
    if values is None:
        return None
    wanted = [name_of(unit**power) if unit else "" for unit in units]
    if columns := _columns(values):
        each = _each(wanted, len(columns))
        return np.column_stack(list(map(_numbers, each, columns.values())))
    if isinstance(values, list | tuple) and _unit(values):
        if _is_row(values):
            return np.array(list(map(_numbers, _each(wanted, len(values)), values)))
        return np.array([in_units(row, units, power) for row in values])
    if len(set(wanted)) > 1 and _unit(values):
        raise InputError("one unit cannot suit columns of several units")
    return _numbers(wanted[0], values)


def alongside(name: str, given: Any, units: Sequence[Any], power: int = 1) -> Any:
    """`in_units`, for what goes with values that are in `units`."""
    if any(map(_has_dimension, units_of(given))) and not any(units):
        raise InputError(f"the {name} has a unit, and the values have none")
    return in_units(given, units, power)


def pure_numbers(name: str, values: Any) -> Any:
    if _has_dimension(_unit(values)):
        raise InputError(f"{name} must have no unit, not {_unit(values)}")
    return in_units(values)


def _numbers(unit: str, values: Any) -> Floats:
    if hasattr(values, "nnz") or np.asarray(values).dtype.kind == "c":
        raise InputError("Complex data not supported, nor sparse: give real numbers")
    if np.ma.isMaskedArray(values) and _unit(values.data):  # Around a Quantity.
        return np.where(_mask(values), np.nan, numbers_in(unit, values.data))
    if isinstance(values, list | tuple) and any(map(_is_dressed, values)):
        return np.array([_numbers(unit, item) for item in values])
    return numbers_in(unit, values)


def _is_dressed(item: Any) -> bool:
    return hasattr(item, "mask") or hasattr(item, "unit")


def _is_row(values: Any) -> bool:
    """Whether it is a list of single numbers, which may each have a unit."""
    if not isinstance(values, list | tuple):
        return False
    return not isinstance(values[0], list | tuple) and not np.ndim(values[0])


def _unit(values: Any) -> Any:
    """None also for one that astropy cannot read, as many archives' are."""
    if isinstance(values, list | tuple):
        return next(filter(None, map(_unit, values[:MAX_DIMENSION])), None)
    inner = values.data if np.ma.isMaskedArray(values) else None
    unit = getattr(values, "unit", None) or getattr(inner, "unit", None)
    return None if type(unit).__name__ == "UnrecognizedUnit" else unit


def _has_dimension(unit: Any) -> bool:
    return unit is not None and unit != ""


def _mask(values: Any) -> Any:
    if columns := _columns(values):
        return np.column_stack([_mask(column) for column in columns.values()])
    if isinstance(values, list | tuple) and _unit(values):
        return np.array([_mask(item) for item in values])
    mask = getattr(values, "mask", None)  # That of pandas is a method.
    return mask if isinstance(mask, np.ndarray) else np.zeros(np.shape(values), bool)


def _each(items: Sequence[Any], count: int) -> list[Any]:
    if len(items) not in (1, count):
        raise InputError(f"{len(items)} columns are needed, not {count}")
    return list(items) * (count // len(items))


def _columns(table: Any) -> dict[Any, Any] | None:
    if isinstance(table, Mapping) and not hasattr(table, "nnz"):
        return dict(table)
    if hasattr(table, "select_dtypes"):
        numbers = table.to_numpy(float, na_value=np.nan).T
        return dict(
            zip(
                table if table.columns.is_unique else range(len(numbers)),
                numbers,
                strict=True,
            )
        )
    names = getattr(getattr(table, "dtype", None), "names", None)
    return names and {name: table[name] for name in names}
