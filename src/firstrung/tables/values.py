"""Following a plan: from a table's own columns to standard values."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from firstrung.errors import InputError
from firstrung.numerics.sphere import galactic_sine
from firstrung.releases import BIAS
from firstrung.tables.cells import cleaned, parse, settle_types, with_types
from firstrung.tables.matching import Plan, Recipe
from firstrung.tables.memory import to_frame
from firstrung.tables.names import (
    DESIGNATIONS,
    UNITS,
    error_names,
    is_identifier,
    key,
    stem_of,
)
from firstrung.tables.plausibility import (
    GREATEST_BIAS,
    doubtful_units,
    no_magnitude,
    no_parallax,
)
from firstrung.tables.release_signs import signs_in_values
from firstrung.tables.units import factor

_MAG_PER_FRACTION = 2.5 / math.log(10)
# Photometry programs write 99.999 for no magnitude, and 9.999 for no error.
_NO_MAGNITUDE, _NO_ERROR = 90.0, 9.99
_PHOTOMETRY = ("mag", "colour", "g_mag", "bp_rp", "mag_out")
_LATITUDES = ("dec", "latitude", "ecl_lat")
# Of each block, this many rows are kept to judge units by.
_JUDGED_ROWS = 10_000
_ROUNDED = (
    "has lost digits, as identifiers do in a spreadsheet or as floats; export the "
    "table again with this column as text or 64-bit integers"
)
_SEXAGESIMAL = r"^\s*([-+]?)(\d+)[ :](\d+)[ :](\d+\.?\d*)\s*$"


class Standardiser:
    """Gives the planned quantities of a table, whole or block after block."""

    def __init__(self, plan: Plan, attrs: Mapping[str, Any]) -> None:
        self.plan, self.units = plan, attrs.get("units", {})
        own = {
            "units": {},
            "bands": plan.bands,
            "shared_band": plan.shared_band,
            "filters": {},
        }
        self.attrs = {name: value for name, value in attrs.items() if name not in own}
        self.attrs |= {name: value for name, value in own.items() if value}
        self.first_row = 0
        self.astrometry: dict[str, list[np.ndarray]] = defaultdict(list)
        self.stated: set[str] = set()

    def stars(self, table: pa.Table, *, last: bool) -> pd.DataFrame:
        """Units are judged with the `last` block, as a sorted table's part misleads."""
        self.table, self.whole = table, last and not self.first_row
        values = {
            name: self._quantity(name, r) for name, r in self.plan.recipes.items()
        }
        stars = pd.DataFrame(values, index=pd.RangeIndex(len(table)), copy=False)
        self._note_release()
        stars.attrs = deepcopy(self.attrs)
        if last:
            sample = {name: np.concatenate(x) for name, x in self.astrometry.items()}
            for names, doubt in doubtful_units(sample):
                if not self.stated.issuperset(names):
                    raise InputError(doubt)
                # The result must vouch for its units too, to pass through again.
                units = {name: UNITS[name.removesuffix("_error")] for name in names}
                stars.attrs["units"] = stars.attrs.get("units", {}) | units
        self.first_row += len(table)
        return stars

    def _note_release(self) -> None:
        """The first block decides, and no later one may differ."""
        telling = self.table.select(self.plan.telling)
        if self.first_row:
            signs_in_values(telling, self.attrs.get("release_signs", {}))
        elif signs := signs_in_values(telling, None) | self.plan.release_signs:
            self.attrs["release_signs"] = signs

    def _quantity(self, name: str, recipe: Recipe) -> np.ndarray | pd.Series:
        if is_identifier(name):
            return self._identifiers(recipe.column)
        stem = stem_of(name)
        if stem not in UNITS and stem not in ("sin_b", "ruwe"):
            column = self.table[recipe.column]
            if not pa.types.is_primitive(column.type):
                column = _as_numbers(column)
            if column.type in (pa.string(), pa.bool_()):
                return column.to_pandas()
        with np.errstate(all="ignore"):
            values = self._evaluate(recipe, stem, name.endswith("_error"))
        return np.abs(values) if name == "sin_b" else values

    def _evaluate(self, recipe: Recipe, quantity: str, error: bool) -> np.ndarray:
        if recipe.operation == "column":
            values = self._numbers(recipe.column, quantity, error)
            if quantity in ("ra", "dec", "parallax", BIAS):
                name = quantity + "_error" * error
                self.astrometry[name].append(
                    values[:: 1 + len(values) // _JUDGED_ROWS].copy()
                )
                if self._unit(recipe.column).strip("- "):
                    self.stated.add(name)
            if quantity == BIAS:
                values[np.abs(values) > GREATEST_BIAS] = np.nan
            return values
        kinds = {
            "inverse": [""],
            "ratio": ["", ""],
            "sine": ["latitude"],
            "galactic": ["ra", "dec"],
        }.get(recipe.operation, [quantity] * 2)
        parts = [
            self._evaluate(part, kind, error)
            for part, kind in zip(recipe.parts, kinds, strict=True)
        ]
        match recipe.operation:
            case "difference":
                return parts[0] - parts[1]
            case "quadrature":
                # Squaring would pass off a band's bad error as a good one.
                least = np.minimum(*parts)
                return np.where(least <= 0, least, np.hypot(*parts))
            case "inverse":
                return _MAG_PER_FRACTION / parts[0]
            case "ratio":
                return _MAG_PER_FRACTION * parts[0] / parts[1]
            case "sine":
                return np.sin(np.radians(parts[0]))
        return galactic_sine(*parts)

    def _numbers(self, name: str, quantity: str, error: bool) -> np.ndarray:
        standard = UNITS.get(quantity, "")
        try:
            scale = factor(self._unit(name), standard)
        except InputError as fault:
            raise InputError(f"column {name} {fault}") from None
        column = self.table[name]
        if pa.types.is_nested(column.type):
            raise InputError(f"column {name} holds arrays, not one number a star")
        if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
            column = _as_numbers(column)
        if column.type == pa.string():
            if standard == "deg" and (angles := _sexagesimal(column)) is not None:
                return angles * (15 if quantity == "ra" else 1)
            row, cause = _first_non_number(column), "is not a number"
            if re.fullmatch(r"[-+\d .]+,[\d .,]+", column[row].as_py()):
                cause += "; save with one decimal mark, and no thousands separators"
            raise self._fault(name, row, cause)
        values = column.cast(pa.float64(), safe=False).to_numpy() * scale
        if standard == "mag":
            values[np.abs(values) >= (_NO_ERROR if error else _NO_MAGNITUDE)] = np.nan
        if quantity in _PHOTOMETRY and not error:
            values[no_magnitude(values, self._parallaxes)] = np.nan
        elif quantity == "parallax" and scale == 1:
            values[no_parallax(values, error)] = np.nan
        elif standard == "deg":
            values[np.abs(values) > (90 if quantity in _LATITUDES else 360)] = np.nan
        return values

    def _parallaxes(self) -> np.ndarray | None:
        recipe = self.plan.recipes.get("parallax")
        return self._numbers(recipe.column, "parallax", False) if recipe else None

    def _unit(self, name: str) -> str:
        """An error that states no unit has that of its value."""
        inherited = (
            unit
            for value, unit in self.units.items()
            if key(name) in map(key, error_names(value))
        )
        return self.units.get(name) or next(inherited, "")

    def _identifiers(self, name: str) -> pd.Series:
        column = self.table[name]
        if not pa.types.is_primitive(column.type) or column.type == pa.uint64():
            column = column.cast(pa.string())
        if column.type == pa.string() and key(name) in DESIGNATIONS:
            column = pc.replace_substring_regex(column, r"^Gaia E?DR\d ", "")
        # One chunk's digits do not show that the next holds no names.
        if (self.whole or key(name) in DESIGNATIONS) and column.type == pa.string():
            cells = pa.table({"source_id": column})
            column = with_types(cells, settle_types([cells]))[0]
        if column.type == pa.string() and len(column):
            self._check_labels(name, column)
            if self.whole and _all_match(column, r"^\d+[.,]0+$"):
                column = pc.replace_substring(column, ",", ".").cast(pa.float64())
        if pa.types.is_floating(column.type):
            column = self._exact(name, column.to_numpy())
        if pa.types.is_integer(column.type):
            column = column.cast(pa.int64())
            # A spreadsheet keeps 15 digits, and may write zeros for the rest.
            head = column[:1000].drop_null().to_numpy()
            long = head[head >= 10**17]
            if len(long) >= 5 and not (long % 1000).any():
                raise self._fault(name, pc.index(column, long[0]).as_py(), _ROUNDED)
        return to_frame(pa.table({name: column}))[name]

    def _check_labels(self, name: str, text: pa.ChunkedArray) -> None:
        """Refuse a spreadsheet's marks: 1.2E+18, or a last row of totals."""
        exponent = pc.match_substring_regex(text, r"^\s*\d[.,]?\d*[eE]\+\d+\s*$")
        if (row := pc.index(exponent, True).as_py()) >= 0:
            raise self._fault(name, row, _ROUNDED)
        if re.match(r"(?i)\s*(total|sum|mean|average)\b", text[-1].as_py() or ""):
            raise self._fault(name, len(text) - 1, "is not a star; delete the row")

    def _exact(self, name: str, floats: np.ndarray) -> pa.ChunkedArray:
        """Identifiers that came as floats, as integers or else as text."""
        inexact = np.abs(floats) >= 2.0 ** (np.finfo(floats.dtype).nmant + 1)
        if inexact.any():
            raise self._fault(name, int(inexact.argmax()), _ROUNDED)
        integral = np.array_equal(floats, np.rint(floats), equal_nan=True)
        column = pa.chunked_array([pa.array(floats, from_pandas=True)])
        return column.cast(pa.int64() if integral else pa.string())

    def _fault(self, name: str, row: int, cause: str) -> InputError:
        cell = str(self.table[name][row].as_py())[:40]
        return InputError(
            f"column {name}, row {self.first_row + row + 1}: {cell!r} {cause}"
        )


def _all_match(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())


def _as_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As floats if it can be, and else as text."""
    text = column.cast(pa.string())
    return text if (numbers := parse(text, pa.float64())) is None else numbers


def _first_non_number(text: pa.ChunkedArray) -> int:
    """Decimal commas are the fault only where there is no other."""
    if parse(pointed := pc.replace_substring(text, ",", "."), pa.float64()) is None:
        text = pointed

    def fails(row: int) -> bool:
        return parse(text[: row + 1], pa.float64()) is None

    return bisect(range(len(text)), False, key=fails)


def _sexagesimal(text: pa.ChunkedArray) -> np.ndarray | None:
    text = cleaned(text)
    parts = text.to_pandas().str.extract(_SEXAGESIMAL)
    if parts[1].isna().sum() > text.null_count:
        return None
    size = parts[[1, 2, 3]].astype(float).to_numpy() @ [1, 1 / 60, 1 / 3600]
    return np.where(parts[0] == "-", -size, size)
