"""APASS DR9 tables, whose columns each service spells in its own way."""

import re

import pandas as pd

from firstrung.errors import InputError

BANDS = ("vmag", "gpmag", "rpmag", "ipmag")
COLUMNS = ("raj2000", "dej2000", *(e + band for band in BANDS for e in ("", "e_")))
_NEEDED = ("rpmag", "e_rpmag", "ipmag", "e_ipmag")
_POSITIONS = {"ra": "raj2000", "dec": "dej2000"}


def standard_apass(table: pd.DataFrame, source: str, *also: str) -> pd.DataFrame:
    """The `COLUMNS` that are there, named as at CDS XMatch, in lower case.

    r′ is `rpmag` there, `r'mag` at VizieR and `r_mag` at ESA. The Sloan r′ and i′, and
    the columns `also`, must be present.
    """
    names = [
        re.sub(r"\b(e_)?([gri])['_]mag", r"\1\2pmag", str(name).strip().lower())
        for name in table.columns
    ]
    table = table.set_axis(names, axis=1)
    table = table.rename(
        columns={k: v for k, v in _POSITIONS.items() if v not in names}
    )
    for name in (*_NEEDED, *also):
        if name not in table:
            raise InputError(f"{source}: no column {name}; it has {', '.join(names)}")
    kept = table[[name for name in dict.fromkeys((*also, *COLUMNS)) if name in table]]
    for name in kept.columns.intersection(COLUMNS):
        try:
            kept[name] = kept[name].astype(float)
        except ValueError as error:
            raise InputError(f"{source}: column {name}: {error}") from None
    return kept


def nearest_rows(matches: pd.DataFrame, star: str, separation: str) -> pd.DataFrame:
    """For each value in the column `star`, the row with the least `separation`."""
    ordered = matches.sort_values([star, separation], kind="stable")
    return ordered.drop_duplicates(star, ignore_index=True)
