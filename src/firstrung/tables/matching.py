"""Deciding, from the names alone, which columns give each standard quantity."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from firstrung.errors import InputError
from firstrung.tables.names import (
    ALIASES,
    BANDS,
    DENOISING_BANDS,
    TIP_BANDS,
    UNITS,
    UNNAMED,
    Bands,
    band_names,
    error_names,
    key,
    stem_of,
)
from firstrung.tables.release_signs import signs_in_names, telling_columns

Operation = Literal[
    "column", "difference", "quadrature", "inverse", "ratio", "sine", "galactic"
]


@dataclass(frozen=True)
class Recipe:
    """How a quantity is made: from a column's name, or from other recipes."""

    operation: Operation
    parts: tuple["Recipe", ...] = ()
    column: str = ""

    @property
    def columns(self) -> list[str]:
        own = [self.column] if self.column else []
        return own + [column for part in self.parts for column in part.columns]


@dataclass(frozen=True)
class Plan:
    """`shared_band` has the sign of the band of `mag` in each colour made from it.

    If `release` is wanted, `release_signs` is what the names say of it, and the values
    in the `telling` columns may say more.
    """

    recipes: dict[str, Recipe]
    bands: dict[str, str]
    shared_band: dict[str, int]
    release_signs: dict[str, str]
    telling: list[str]

    @property
    def columns(self) -> list[str]:
        used = (name for recipe in self.recipes.values() for name in recipe.columns)
        return list(dict.fromkeys([*used, *self.telling]))


def make_plan(
    names: Sequence[str],
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str],
    bands: Sequence[Bands] | None,
    filters: Mapping[str, str],
) -> Plan:
    """Match the wanted quantities to the column `names`; `chosen` ones go first.

    `filters` has the band of each column for which the file's header gives one.
    """
    wanted = [name for name in (*required, *optional) if name != "release"]
    chosen = {name.lower().replace("color", "colour"): c for name, c in chosen.items()}
    for name in chosen:
        if stem_of(name) not in {*ALIASES, *UNITS} and name not in wanted:
            raise InputError(f"cannot take {name} from a column: no such quantity")
    header = _Header(names, chosen, bands, filters)
    recipes = {}
    for name in wanted:
        if recipe := header.recipe(name):
            recipes[name] = recipe
        elif name in required:
            raise InputError(header.lacks(name))
    colours = [name for name in recipes if re.fullmatch(r"colour(_\d+)?", name)]
    labels = {n: header.label(recipes[n]) for n in ["mag", *colours] if n in recipes}
    shared = {
        name: (1, -1)[recipes[name].parts.index(recipes["mag"])]
        for name in colours
        if recipes.get("mag") in recipes[name].parts
    }
    labels = {name: label for name, label in labels.items() if label}
    if "release" not in optional:
        return Plan(recipes, labels, shared, {}, [])
    parallax = chosen.get("parallax", "")
    signs = signs_in_names(names, parallax)
    return Plan(recipes, labels, shared, signs, telling_columns(names, parallax))


def _column(name: str) -> Recipe:
    return Recipe("column", column=name)


def _combine(operation: Operation, *parts: Recipe | None) -> Recipe | None:
    found = tuple(part for part in parts if part)
    return Recipe(operation, found) if len(found) == len(parts) else None


class _Header:
    def __init__(
        self,
        names: Sequence[str],
        chosen: Mapping[str, str],
        bands: Sequence[Bands] | None,
        filters: Mapping[str, str],
    ) -> None:
        self.names, self.chosen, self.bands = names, chosen, bands
        self.filters = filters
        self.by_key: dict[str, list[str]] = {}
        for name in names:
            self.by_key.setdefault(key(name), []).append(name)

    def recipe(self, name: str) -> Recipe | None:
        if name in self.chosen:
            return self._as_chosen(name)
        if name.endswith("_error"):
            return self._error(name.removesuffix("_error"))
        if name == "colour" and self._replaced("mag"):
            return self._colour_of_mag()  # The table's own goes with its own mag.
        if found := self._find(ALIASES.get(name, name).split()):
            return found
        match name:
            case "mag":
                return self._mag()
            case "colour":
                return self._colour_of_mag()
            case "g_mag":
                return self._band("G")
            case "bp_rp":
                return self._colour("BP", "RP")
            case "latitude":
                return self._find(["b"]) if self._find(["l"]) else None
            case "sin_b":
                return _combine(
                    "galactic", self.recipe("ra"), self.recipe("dec")
                ) or _combine("sine", self.recipe("latitude"))
        return None

    def label(self, recipe: Recipe) -> str:
        """The band or colour that a recipe gives, where its columns' names tell."""
        if recipe.operation == "difference":
            labels = list(map(self.label, recipe.parts))
            return "-".join(labels) if all(labels) else ""
        if recipe.column in self.filters:
            return self.filters[recipe.column]
        for band in BANDS:
            if key(recipe.column) in map(key, band_names(band)):
                return "" if band == UNNAMED or self._is_sloan(recipe.column) else band
        colours = (bands.colour for bands in (*TIP_BANDS, *DENOISING_BANDS))
        return next((c for c in colours if key(recipe.column) in _colour_keys(c)), "")

    def lacks(self, name: str) -> str:
        hint = ""
        if name == "mag" and (sloan := list(filter(self._is_sloan, self.names))):
            return (
                f"which band is {sloan[-1]}? In lower case, i and g are taken for SDSS "
                "bands, which will not do. If it is Cousins I or Gaia G, say --column "
                f"mag={sloan[-1]}"
            )
        if name == "mag" and self.bands:
            hint = f" in {' or '.join(dict.fromkeys(b.mag for b in self.bands))}"
        elif name == "sin_b":
            hint = ", nor ra and dec"
        return (
            f"has no column for {name}{hint}; name one with --column {name}=COLUMN. "
            f"{self._listing()}"
        )

    def _listing(self) -> str:
        more = ", ..." if len(self.names) > 40 else ""
        return f"Its columns: {', '.join(self.names[:40])}{more}"

    def _find(self, candidates: Iterable[str], *, sure: bool = False) -> Recipe | None:
        """The first candidate present. Unless `sure`, it must not have a twin."""
        for candidate in candidates:
            matches = self.by_key.get(key(candidate), [])
            if not sure:
                matches = [name for name in matches if not self._is_sloan(name)]
            if not matches:
                continue
            matches = [candidate] if candidate in matches else matches
            if not sure and f"{matches[0]}.1" in self.names:
                matches = [matches[0], f"{matches[0]}.1"]
            if len(matches) > 1:
                raise InputError(
                    f"has more than one column for {candidate}: {', '.join(matches)}; "
                    "choose with --column"
                )
            return _column(matches[0])
        return None

    def _is_sloan(self, name: str) -> bool:
        """Whether this is SDSS i or g, which only its case tells from I or G."""
        match = re.fullmatch(r"(?i)(mag_?)?([ig])(_?mag)?", name)
        if not match:
            return False
        pattern = f"{match[1] or ''}{{}}{match[3] or ''}"
        beside = {band for band in "rzvRZ" if pattern.format(band) in self.names}
        if match[2].isupper():
            return name.isupper() and len(name) > 1 and beside >= {"R", "Z"}
        if beside & {"r", "z"} or (match[2] == "i" and "v" not in beside):
            return True
        # Where case is kept, as in VizieR's names, it is meant.
        cased = any(other != other.lower() for other in self.names)
        return cased and name != "g_mag" and "v" not in beside

    def _as_chosen(self, name: str) -> Recipe:
        text = self.chosen[name]
        found = self._named(text)
        if not found and stem_of(name) == "colour" and text.count("-") == 1:
            found = _combine("difference", *map(self._named, text.split("-")))
        if not found:
            raise InputError(f"has no column {text} for {name}. {self._listing()}")
        return found

    def _named(self, text: str) -> Recipe | None:
        """The column, or else the band, that a user names."""
        found = self._find([text.strip()], sure=True)
        return found or (self._band(text) if text in BANDS else None)

    def _replaced(self, name: str) -> bool:
        """Whether the user chose another column than the one known as `name`."""
        if name not in self.chosen:
            return False
        usual = self._find(ALIASES.get(name, name).split(), sure=True)
        return usual is not None and usual != self._as_chosen(name)

    def _band(self, band: str) -> Recipe | None:
        found = self._find(band_names(band))
        if found and band != UNNAMED and self.filters.get(found.column, band) != band:
            return None
        return found

    def _colour(self, blue: str, red: str) -> Recipe | None:
        """From the two bands if they have errors, which then give the covariance."""
        difference = _combine("difference", self._band(blue), self._band(red))
        listed = self._find(_colour_keys(f"{blue}-{red}"))
        if listed and not (difference and self._error_of(difference)):
            return listed
        return difference

    def _mag(self) -> Recipe | None:
        known = self.bands or (*TIP_BANDS, *DENOISING_BANDS)
        present = [bands for bands in known if self._band(bands.mag)]
        coloured = [bands for bands in present if self._colour(bands.blue, bands.red)]
        options = list(dict.fromkeys(bands.mag for bands in coloured or present))
        if self.bands is None and len(options) > 1 and options[0] != "F814W":
            raise InputError(
                f"has magnitudes in {' and '.join(options)}; choose one, as in "
                f"--column mag={options[0]}"
            )
        return self._band(options[0]) if options else None

    def _colour_of_mag(self) -> Recipe | None:
        mag = self.recipe("mag")
        band = self.label(mag) if mag else ""
        known = (*(self.bands or ()), *TIP_BANDS, *DENOISING_BANDS)
        if mag and not band:  # Its band is unknown: any colour will do, if alone.
            found = {self._colour(b.blue, b.red) for b in self.bands or known} - {None}
            return found.pop() if len(found) == 1 else self._find(["colour"])
        colours = (self._colour(b.blue, b.red) for b in known if b.mag == band)
        return next(filter(None, colours), None) or self._find(["colour"])

    def _error(self, name: str) -> Recipe | None:
        """The error that belongs to the column from which `name` is taken."""
        aliases = ALIASES.get(name, name).split()
        value = self.recipe(name)
        if value and (own := self._error_of(value)):
            return own
        if value and self._find(aliases, sure=True) not in (None, value):
            return None  # The usual error column belongs to another value.
        return self._find(error for alias in aliases for error in error_names(alias))

    def _error_of(self, value: Recipe) -> Recipe | None:
        if value.operation == "difference":
            return _combine("quadrature", *map(self._error_of, value.parts))
        if found := self._find(error_names(value.column)):
            return found
        # EDD's older files give each band's error the same name, just after the band.
        following = self.names[self.names.index(value.column) + 1 :]
        if following and re.fullmatch(r"(m_?)?err(or)?(\.\d+)?", following[0].lower()):
            return _column(following[0])
        label = self.label(value)
        if "-" in label:
            return _combine("quadrature", *map(self._band_error, label.split("-")))
        return self._band_error(label) if label else None

    def _band_error(self, band: str) -> Recipe | None:
        names = band_names(band) if band in BANDS else []
        errors = (error for name in names for error in error_names(name))
        if found := self._find(errors):
            return found
        for flux in (f"phot_{band}_mean_flux", f"{band}_jkc_flux", f"F{band}"):
            found = _combine(
                "inverse", self._find([f"{flux}_over_error", f"R{flux}"])
            ) or _combine("ratio", self._find(error_names(flux)), self._find([flux]))
            if found:
                return found
        return None


def _colour_keys(colour: str) -> list[str]:
    return list(dict.fromkeys([key(colour), key(colour.replace("Ks", "K"))]))
