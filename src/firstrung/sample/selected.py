"""Reading a table of giants that a paper, or the user, has selected already."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from firstrung.archives.criteria import Limits
from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.sample.assembly import RECORDED
from firstrung.sample.cuts import OPTIONAL, REQUIRED
from firstrung.sample.selection import LI2022, LI2023
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import read_stars

# Each paper's window, and its other limits.
_PUBLISHED: dict[str, dict[str, Any]] = {
    "li2022": {
        "selection": dict(LI2022),
        "limits": Limits().model_dump(include=set(RECORDED)),
    },
    "li2023": {"selection": dict(LI2023), "limits": {"colour_range": (0.0, 1.9)}},
}


def read_selected(
    path: PathLike,
    source: str,
    *,
    columns: Mapping[str, str],
    selection: Mapping[str, Any] | None,
    release: str,
) -> pd.DataFrame:
    """The stars, whose `attrs` say how they were selected.

    The arguments are the settings under `giants`. For a paper's table the selection is
    known. For any other it is `selection`, or else the one that the file notes.
    """
    optional = OPTIONAL if release == "other" else (*OPTIONAL, "release")
    stars = read_stars(path, REQUIRED, optional, columns=columns, bands=TIP_BANDS)
    if source in _PUBLISHED:
        stars.attrs |= _PUBLISHED[source]
    elif selection:
        stars.attrs["selection"] = selection
    elif "selection" not in stars.attrs:
        raise InputError(
            f"{path}: does not say how it was selected, and the likelihood depends on "
            "that; state it as giants.selection: {mag_range: [LOW, HIGH]}"
        )
    return stars
