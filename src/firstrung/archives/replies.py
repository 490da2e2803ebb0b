"""Reading the VOTables that services answer with, and refusing incomplete ones."""

import io
import re

import numpy as np
import pandas as pd
from astropy.io import votable

from firstrung.archives.errors import RowLimitError, TransientError


def check_is_xml(body: bytes, root: str) -> None:
    """Say what came in place of a document whose root element is `root`."""
    if not body.strip():
        raise TransientError("the reply is empty")
    if not re.search(rf"<(\w+:)?{root}\b".encode(), body[:2000]):
        start = " ".join(body[:100].decode(errors="replace").split())
        raise TransientError(f"the reply is no <{root}> document; it starts: {start}")


def read_votable(body: bytes) -> pd.DataFrame:
    """The one table of a complete reply, under its fields' names.

    Nulls are NaN, or NA among integers. Of fields with one name the last is kept, since
    a crossmatch puts the catalogue's columns after those uploaded.
    """
    check_is_xml(body, "VOTABLE")
    if not re.search(rb"VOTABLE>\s*(<!--.*-->\s*)?$", body[-2000:], re.DOTALL):
        raise TransientError("the reply is cut off")
    try:
        document = votable.parse(io.BytesIO(body), verify="ignore")
    except ValueError as error:
        raise TransientError(f"the reply cannot be read: {error}") from None
    for info in document.iter_info():
        _check(info)
    tables = list(document.iter_tables())
    if len(tables) != 1:
        raise TransientError(f"the reply has {len(tables)} tables, not one")
    (table,) = tables
    return pd.DataFrame(
        {
            # astropy tells a repeated name apart by adding a space and a number.
            re.sub(r" \d+$", "", field.name): _column(table.array[key])
            for field, key in zip(table.fields, table.array.dtype.names, strict=True)
            if table.array[key].ndim == 1
        }
    )


def _check(info: votable.tree.Info) -> None:
    name, value = (info.name or "").upper(), (info.value or "").strip()
    if name == "QUERY_STATUS" and value == "OVERFLOW":
        raise RowLimitError("the reply is truncated at the row limit; lower piece_rows")
    if name == "ERROR" or (name == "QUERY_STATUS" and value != "OK"):
        reason = " ".join((info.content or value).split())[:200]
        raise TransientError(f"the service reports an error: {reason}")


def _column(values: np.ma.MaskedArray) -> pd.api.extensions.ExtensionArray | np.ndarray:
    """astropy's `to_pandas` would round the identifiers in a column with nulls."""
    mask = np.ma.getmaskarray(values)
    if values.dtype.kind == "f":
        return values.filled(np.nan)
    if not mask.any():
        return values.data
    column = pd.array(values.data)
    column[mask] = None
    return column
