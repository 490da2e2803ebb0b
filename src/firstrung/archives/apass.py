"""APASS DR9 tables, whose columns each service spells in its own way."""

import os
import re
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from firstrung.archives.criteria import Match
from firstrung.errors import InputError
from firstrung.numerics.sphere import moved
from firstrung.releases import EDR3, GAIA, release_of
from firstrung.tables.read import read_table, standardise

# Each column as CDS XMatch names it, in lower case, and its standard quantity.
_COLUMNS = {"raj2000": "ra", "dej2000": "dec"} | {
    prefix + band: f"mag_{number}{suffix}"
    for number, band in enumerate(("vmag", "gpmag", "rpmag", "ipmag"), 2)
    for prefix, suffix in (("", ""), ("e_", "_error"))
}
_NEEDED = ("rpmag", "e_rpmag", "ipmag", "e_ipmag")


def standard_apass(apass: Any, *also: str) -> pd.DataFrame:
    """The table's positions and magnitudes, named as at CDS XMatch, in lower case.

    r′ is `rpmag` there, `r'mag` at VizieR and `r_mag` at ESA. The Sloan r′ and i′, and
    the columns `also`, must be present.
    """
    source = str(apass) if isinstance(apass, str | os.PathLike) else "apass"
    table = read_table(apass)
    own = {
        re.sub(r"\b(e_)?([gri])['_]mag", r"\1\2pmag", name.strip().lower()): name
        for name in table.columns
    }
    own = {"raj2000": own.get("ra", ""), "dej2000": own.get("dec", "")} | own
    for name in (*_NEEDED, *also):
        if not own.get(name):
            raise InputError(f"{source}: no column {name}; it has {', '.join(table)}")
    chosen = {_COLUMNS[name]: own[name] for name in _COLUMNS if own.get(name)}
    standard = standardise(table, list(chosen), columns=chosen, source=source)
    return standard.rename(columns={new: old for old, new in _COLUMNS.items()})


def at_apass_epoch(gaia: Any, match: Match) -> tuple[pd.Series, NDArray, Match]:
    """Each star's `source_id`, its vector after its motion, and the epochs for that."""
    names = ["ra", "dec", "pmra", "pmdec"]
    stars = standardise(gaia, ["source_id", *names], ["release"], source="gaia")
    if (epoch := match.gaia_epoch) is None:
        epoch = (release if (release := release_of(stars)) in GAIA else EDR3).epoch
    ra, dec, pmra, pmdec = (stars[name] for name in names)
    vectors = moved(ra, dec, pmra, pmdec, match.apass_epoch - epoch)
    return stars["source_id"], vectors, match.replace(gaia_epoch=epoch)


def nearest_rows(matches: pd.DataFrame, star: str, separation: str) -> pd.DataFrame:
    """For each value in the column `star`, the row with the least `separation`."""
    ordered = matches.sort_values([star, separation], kind="stable")
    return ordered.drop_duplicates(star, ignore_index=True)
