"""Plain numbers from the arrays that users give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from firstrung.errors import InputError


def numbers_in(unit: str, values: Any) -> NDArray[np.float64]:
    """Floats in `unit`, which is assumed if they have none; NaN for what is masked."""
    numbers = np.asarray(values, dtype=float)
    if unit and getattr(values, "unit", None):
        try:
            numbers = values.unit.to(unit, numbers)
        except ValueError as error:
            raise InputError(str(error)) from None
    mask = getattr(values, "mask", None)  # That of pandas is a method.
    return np.where(mask, np.nan, numbers) if isinstance(mask, np.ndarray) else numbers
