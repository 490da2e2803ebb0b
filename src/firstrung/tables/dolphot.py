"""DOLPHOT's output, which has no header: `NAME.columns` beside it describes it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from firstrung.errors import InputError
from firstrung.files import PathLike, is_path
from firstrung.tables.source import MAX_ROWS_IN_MEMORY

_OBJECT = {"Object X position": "x", "Object Y position": "y", "Object type": "type"}
_PER_FILTER = {
    "Instrumental VEGAMAG magnitude": "VEGA",
    "Magnitude uncertainty": "ERR",
    "Sharpness": "SHARP",
    "Crowding": "CROWD",
    "Photometry quality flag": "FLAG",
}
_FILTER = r"(?:[A-Z0-9]+_)?(F\d{3}[A-Z]+\d?)"
# An artificial star's line starts with extension, chip, x and y as it was put in, and
# then its counts and magnitude on each image.
_PLACE = 4


def columns_file(table: object) -> Path | None:
    """The description that makes `table` an output of DOLPHOT, if it has one."""
    if not is_path(table):
        return None
    described = Path(f"{str(table).removesuffix('.gz')}.columns")
    return described if described.is_file() else None


def is_headerless(table: object) -> bool:
    """Whether `table` starts with a long row of numbers, as DOLPHOT's files do."""
    if not is_path(table):
        return False
    try:
        first = pd.read_csv(table, sep=r"\s+", header=None, nrows=1, dtype=float)
    except (OSError, ValueError, EOFError):
        return False
    return first.shape[1] > 20


def read_dolphot(
    path: PathLike, columns: PathLike, *, fakes: bool = False
) -> pd.DataFrame:
    """`x`, `y`, `type`, and each filter's columns, such as `F814W_VEGA`.

    The photometry of single images is left out. `fakes` are artificial stars: they also
    have each filter's `F814W_in`, and their `x` and `y` are as they were put in.
    """
    descriptions = re.findall(r"^ *\d+\. *(.*\S)", Path(columns).read_text(), re.M)
    names, images = _names(descriptions)
    if not any(name.endswith("_VEGA") for name in names):
        raise InputError(
            f"{columns}: describes no filter's instrumental VEGAMAG magnitude"
        )
    width = len(descriptions)
    if fakes:
        leading = _PLACE + 2 * len(images)
        names = {name: index + leading for name, index in names.items()}
        names |= {f"{band}_in": _PLACE + 2 * images.index(band) + 1 for band in images}
        names |= {"x": 2, "y": 3}
        width += leading
    options = {"sep": r"\s+", "header": None, "dtype": np.float64}
    try:
        if (found := pd.read_csv(path, nrows=1, **options).shape[1]) != width:
            kind = "artificial stars" if fakes else "photometry"
            raise InputError(
                f"has {found} columns, but by {columns} its {kind} have {width}"
            )
        used = sorted({*names.values(), width - 1})
        cells = pd.read_csv(path, usecols=used, nrows=MAX_ROWS_IN_MEMORY + 1, **options)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    if len(cells) > MAX_ROWS_IN_MEMORY:
        raise InputError(f"{path}: has over {MAX_ROWS_IN_MEMORY:,} rows, the limit")
    if (short := cells[width - 1].isna()).any():
        raise InputError(f"{path}: row {short.argmax() + 1} is cut short")
    return pd.DataFrame({name: cells[index] for name, index in names.items()})


def _names(descriptions: list[str]) -> tuple[dict[str, int], list[str]]:
    """The place of each column that is read, and the filter of each image."""
    names, images = {}, []
    for index, text in enumerate(descriptions):
        quantity, _, subject = text.partition(", ")
        for start, name in _OBJECT.items():
            if text.startswith(start):
                names[name] = index
        if quantity not in _PER_FILTER:
            continue
        if combined := re.fullmatch(_FILTER, subject):
            names[f"{combined[1]}_{_PER_FILTER[quantity]}"] = index
        elif _PER_FILTER[quantity] == "VEGA" and (
            one := re.search(rf"\({_FILTER}", subject)
        ):
            images.append(one[1])
    return names, images
