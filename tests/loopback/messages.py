"""What the stand-ins are asked, and what they answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.sax.saxutils import escape, quoteattr

import pandas as pd

DATATYPES = {"int64": "long", "int8": "short", "float64": "double", "float32": "float"}


@dataclass
class Request:
    method: str
    path: str
    form: dict
    headers: Mapping


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    table: pd.DataFrame | None = None


def votable(table, *, overflow=False, capitals=""):
    """`capitals` says which of each field's "ID" and "name" are in upper case."""
    fields, cells = [], []
    for name, column in table.items():
        kind = DATATYPES.get(str(column.dtype).lower(), 'char" arraysize="*')
        label = quoteattr(name.upper() if "name" in capitals else name)
        extra = f' ID="{name.upper()}"' if "ID" in capitals else ""
        fields.append(f'<FIELD name={label}{extra} datatype="{kind}"/>')
        values = column.astype(object).where(column.notna(), "")
        cells.append([escape(str(value)) for value in values])
    rows = "".join(
        f"<TR><TD>{'</TD><TD>'.join(row)}</TD></TR>\n"
        for row in zip(*cells, strict=True)
    )
    flag = '<INFO name="QUERY_STATUS" value="OVERFLOW"/>' if overflow else ""
    return (
        '<?xml version="1.0"?>\n'
        '<VOTABLE version="1.4" xmlns="http://www.ivoa.net/xml/VOTable/v1.3">'
        '<RESOURCE type="results"><INFO name="QUERY_STATUS" value="OK"/>'
        f"<TABLE>{''.join(fields)}<DATA><TABLEDATA>{rows}</TABLEDATA></DATA></TABLE>"
        f"{flag}</RESOURCE></VOTABLE>"
    ).encode()
