"""An array that a stored result may hold: JSON has it as nested lists."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator


def _finite(lists: Any) -> NDArray[np.float64]:
    array = np.array(lists)
    if array.dtype.kind not in "if" or not np.isfinite(array).all():
        raise ValueError("must be an array of finite numbers")
    return array.astype(float)


Array = Annotated[NDArray[Any], PlainValidator(_finite)]
