"""Converting a column's stated unit to the standard one."""

import warnings

from firstrung.errors import InputError

# As tables spell them, in lower case; each with astropy's spelling.
_SPELLINGS = {
    spelling: unit
    for unit, spellings in {
        "deg": "deg degree degrees ° angle[deg]",
        "rad": "rad radian radians",
        "hourangle": "h hour hours hourangle",
        "sexagesimal": "h:m:s d:m:s hms dms",
        "arcmin": "arcmin",
        "arcsec": "arcsec arcsecond arcseconds",
        "mas": "mas milliarcsec milliarcseconds angle[mas]",
        "uas": "uas µas μas muas microarcsec microarcseconds",
        "mas/yr": "mas/yr mas/a mas.yr-1 mas.yr**-1 masyr-1 mas/year",
        "arcsec/yr": "arcsec/yr arcsec/a",
        "mag": "mag mags magnitude magnitudes vegamag magnitude[mag]",
        "mmag": "mmag",
        "km/s": "km/s",
        "pc": "pc",
        "kpc": "kpc",
        "pix": "pix",
    }.items()
    for spelling in spellings.split()
}


def is_unit(text: str) -> bool:
    """Whether a word in a text table's header is a unit, and not a name."""
    return len(text) > 1 and _spelling(text) in _SPELLINGS


def factor(unit: str, standard: str) -> float:
    """What turns a value in `unit` into one in `standard`. No unit means standard."""
    unit = _SPELLINGS.get(_spelling(unit), unit)
    if not standard or unit.strip("- ") in ("", standard, "sexagesimal"):
        return 1.0

    from astropy import units

    with warnings.catch_warnings(action="ignore"):
        for dialect in ("generic", "cds", "vounit"):
            try:
                return float(units.Unit(unit, format=dialect).to(standard))
            except (ValueError, TypeError):
                continue
    raise InputError(f"is in {unit!r}, which cannot be converted to {standard}")


def _spelling(text: str) -> str:
    return "".join(text.lower().split()).strip("\"'")
