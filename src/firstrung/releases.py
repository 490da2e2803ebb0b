"""Gaia's data releases: where each is kept, what it needs, and how a table shows it.

DR4's names are those of its draft data model of June 2026.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Final, Literal

from pydantic import BeforeValidator

from firstrung.errors import InputError

LINDEGREN: Final = "Lindegren et al. 2021"
BIAS: Final = "tentative_parallax_bias"
STATE_IT = "Give it, as in --release dr3, or release: dr3 in a config"


@dataclass(frozen=True)
class Release:
    """All that differs from one release to the next.

    Attributes:
        astrometry: The release that first had these parallaxes.
        epoch: Of the positions.
        columns: What the zero point is found from, under the archive's names.
        own_columns: Those by which a table is known to be of this release.
        zero_point: Where it comes from: a paper's recipe, or a column. Eq. 1 of Li et
            al. (2022) is what the recipe leaves, and goes with that alone.
        el_badry: Whether El-Badry's factors on the parallax errors are applied.
    """

    name: str
    title: str
    astrometry: str
    table: str = ""
    synthetic_table: str = ""
    epoch: float = math.nan
    columns: tuple[str, ...] = ()
    own_columns: tuple[str, ...] = ()
    zero_point: Literal["Lindegren et al. 2021", "tentative_parallax_bias"] | None = (
        None
    )
    el_badry: bool = False


DR3 = Release(
    name="dr3",
    title="Gaia DR3",
    astrometry="edr3",
    table="gaiadr3.gaia_source",
    synthetic_table="gaiadr3.synthetic_photometry_gspc",
    epoch=2016.0,
    columns=("nu_eff_used_in_astrometry", "pseudocolour", "astrometric_params_solved"),
    own_columns=("astrometric_params_solved",),
    zero_point=LINDEGREN,
    el_badry=True,
)
EDR3 = replace(DR3, name="edr3", title="Gaia EDR3", table="gaiaedr3.gaia_source")
DR4 = Release(
    name="dr4",
    title="Gaia DR4",
    astrometry="dr4",
    table="gaiadr4.gaia_source",
    epoch=2017.5,
    columns=(BIAS,),
    own_columns=(BIAS, "astrometric_params"),
    zero_point=BIAS,
)
GAIA = (DR3, EDR3, DR4)
# Hipparcos or TGAS, say; and a table that does not tell, whose errors may be DR3's.
OTHER = Release("other", "another catalogue than EDR3, DR3 and DR4", "other")
UNTOLD = Release("untold", "a table that tells no release", "untold", el_badry=True)
RELEASES = {release.name: release for release in (*GAIA, OTHER, UNTOLD)}
_OWN = {column for release in GAIA for column in release.own_columns}

EPOCHS = {2015.0: "dr1", 2015.5: "dr2", DR3.epoch: "dr3", DR4.epoch: "dr4"}

ReleaseChoice = Annotated[
    Literal["auto", "edr3", "dr3", "dr4", "other"],
    BeforeValidator(lambda name: name.lower() if isinstance(name, str) else name),
]


def named_in(text: str) -> str | None:
    """The release in a name such as Gaia DR3 123 or gaiadr4.gaia_source."""
    found = re.search(r"gaia[ _]?(e?dr\d)", text.lower())
    return found[1] if found else None


def identifies(column: str) -> str | None:
    """The release of an identifier that VizieR calls DR3Name or GaiaDR3, say."""
    found = re.fullmatch(r"(e?dr\d)name|gaia(e?dr\d)", column.lower())
    return found[1] or found[2] if found else None


def astrometry_of(name: str) -> str:
    return RELEASES[name].astrometry if name in RELEASES else name


def release_of(stars: Any, choice: str = "auto") -> Release:
    """Of stars for which the table reader was asked for `release`.

    A `choice` other than "auto" must not contradict the table.
    """
    signs = stars.attrs.get("release_signs", {})
    if BIAS in stars:
        signs = signs | {BIAS: DR4.name}
    # Noted by us, or in the query that the archive left in the file.
    noted = stars.attrs.get("release", UNTOLD.name)
    if noted not in (OTHER.name, UNTOLD.name):
        signs = {"the table": noted} | signs
    found = chosen_release(signs, choice)
    return OTHER if found is UNTOLD and noted == OTHER.name else found


def note_release(stars: Any, choice: str = "auto") -> Release:
    """`release_of`, which the stars then carry in place of its signs."""
    release = release_of(stars, choice)
    stars.attrs.pop("release_signs", None)
    stars.attrs["release"] = release.name
    return release


def chosen_release(signs: Mapping[str, str], choice: str) -> Release:
    """`signs` has the release that each of a table's telling columns points to."""
    if choice not in ("auto", *RELEASES):
        raise InputError(f"release: must be edr3, dr3 or dr4, not {choice}")
    if choice == "other":
        return OTHER
    told = _weighed(signs, choice)
    said = ", and ".join(f"{sign} is of {name.upper()}" for sign, name in told.items())
    kinds = set(map(astrometry_of, told.values()))
    if choice != "auto":
        # A join of two releases has the own columns of both, whichever parallax it has.
        firm = {astrometry_of(name) for sign, name in told.items() if sign not in _OWN}
        if kinds and astrometry_of(choice) not in (firm or kinds):
            raise InputError(f"the release is given as {choice}, but {said}")
        return RELEASES[choice]
    if len(kinds) > 1:
        raise InputError(
            f"{said}: which release are the parallaxes of? {STATE_IT}; for any but "
            "EDR3, DR3 and DR4, give other"
        )
    name = next(iter(told.values()), UNTOLD.name)
    if name == "dr1":
        return OTHER
    if name not in RELEASES:
        raise InputError(
            f"{said}: corrections are known for EDR3, DR3 and DR4 only. Where none "
            "are wanted, give the release as other"
        )
    return RELEASES[name]


def _weighed(signs: Mapping[str, str], choice: str) -> dict[str, str]:
    """The signs that count. An identifier may be of a cross-match, so it tells only
    what nothing else does, such as EDR3 from DR3; and of several, the newest."""
    identifiers = sorted(filter(identifies, signs), key=lambda sign: signs[sign][-1])
    others = {sign: name for sign, name in signs.items() if sign not in identifiers}
    if identifiers and choice == "auto" and others.keys() <= _OWN:
        name = signs[identifiers[-1]]
        if all(astrometry_of(own) == astrometry_of(name) for own in others.values()):
            return {identifiers[-1]: name}
    return others
