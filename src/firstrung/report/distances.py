"""The galaxies' distances as tables: one row a galaxy, and one row a field."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from firstrung.errors import FirstrungError
from firstrung.report.comparisons.lines import Comparison
from firstrung.report.formats import number, with_error
from firstrung.tip.galaxy.field import FieldResult
from firstrung.tip.galaxy.joint import combine, field_rows
from firstrung.tip.galaxy.result import GalaxyFit
from firstrung.tip.galaxy.zero_point import ZeroPoint

_NUMBERS = (
    *("tip", "tip_error", "tip_lower", "tip_upper", "colour", "giants_colour"),
    *("extinction", "extinction_error", "absolute_magnitude", "zero_point_error"),
    *("modulus", "modulus_error", "distance_mpc", "distance_error_mpc"),
)


@dataclass(frozen=True)
class Galaxy:
    """Its `fields`, any joint `fit` of them, and the `reason` for what it lacks."""

    name: str
    fields: Sequence[FieldResult]
    fit: GalaxyFit | None = None
    reason: str = ""

    @classmethod
    def of(cls, name: str, fields: Sequence[FieldResult]) -> "Galaxy":
        try:
            return cls(name, fields, combine(fields))
        except FirstrungError as error:
            return cls(name, fields, reason=str(error))

    def at(self, zero_point: ZeroPoint) -> "Galaxy":
        """With its distance, if it has a tip for which the zero point holds."""
        try:
            return replace(self, fit=self.fit and zero_point.distance_of(self.fit))
        except FirstrungError as error:
            return replace(self, reason=str(error))


def anchored(
    galaxies: Sequence[Galaxy], name: str, modulus: float, error: float
) -> list[Galaxy]:
    """Each galaxy at its distance from the one `name`d, whose own is as given."""
    anchor = next(galaxy for galaxy in galaxies if galaxy.name == name)
    if not anchor.fit:
        lacking = f"the anchor, {name}, has no tip"
        return [replace(galaxy, reason=galaxy.reason or lacking) for galaxy in galaxies]
    zero_point = ZeroPoint.anchor(anchor.fit, modulus, error, name)
    own = replace(
        anchor, fit=anchor.fit.at_known_distance(modulus, error, zero_point.name)
    )
    return [own if galaxy is anchor else galaxy.at(zero_point) for galaxy in galaxies]


def distance_table(galaxies: Sequence[Galaxy]) -> pd.DataFrame:
    """Magnitudes are dereddened. The tip refers to `colour`, in the bands named."""
    rows = [
        {"galaxy": galaxy.name, "fields": len(galaxy.fields), "reason": galaxy.reason}
        | (_cells(galaxy.fit) if galaxy.fit else {})
        for galaxy in galaxies
    ]
    texts = ["band", "colour_bands", "zero_point", "reason", "notes"]
    table = pd.DataFrame(rows, columns=["galaxy", "fields", *_NUMBERS, *texts])
    return table.astype(dict.fromkeys(_NUMBERS, float)).round(4)


def _cells(fit: GalaxyFit) -> dict[str, Any]:
    tip, bands = fit["tip"], fit.bands or {}
    cells = {
        "tip": tip.value,
        "tip_error": tip.error,
        "tip_lower": tip.lower,
        "tip_upper": tip.upper,
        "colour": fit.colour,
        "giants_colour": fit.giants_colour,
        "extinction": fit.extinction,
        "extinction_error": fit.extinction_error,
        "band": bands.get("mag"),
        "colour_bands": bands.get("colour"),
        "zero_point": fit.zero_point,
        "notes": "; ".join(fit.notes),
    }
    if not (fit.distance_modulus and fit.calibration and fit.megaparsecs):
        return cells
    error = fit.distance_modulus.error or 0
    return cells | {
        "absolute_magnitude": fit.calibration[0],
        "zero_point_error": fit.calibration[1],
        "modulus": fit.distance_modulus.value,
        "modulus_error": error,
        "distance_mpc": fit.megaparsecs,
        "distance_error_mpc": fit.megaparsecs * error * math.log(10) / 5,
    }


def field_table(galaxies: Sequence[Galaxy]) -> pd.DataFrame:
    """Each field's own tip or why it has none, and its weight in its galaxy's."""
    rows = []
    for galaxy in galaxies:
        for result, row in zip(galaxy.fields, field_rows(galaxy.fields), strict=True):
            fit = result.fit if row.tip else None
            rows.append(
                {
                    "galaxy": galaxy.name,
                    "field": row.source,
                    "stars": fit and fit.n_stars,
                    "tip": row.tip and row.tip.value,
                    "tip_error": row.tip and row.tip.error,
                    "tip_lower": row.tip and row.tip.lower,
                    "tip_upper": row.tip and row.tip.upper,
                    "giants_colour": fit and fit.giants_colour,
                    "beta": fit and fit["beta"].value,
                    "dimmed_share": fit and fit.dimmed_share,
                    "extinction": result.dust and result.dust[0],
                    "weight": row.weight if galaxy.fit else None,
                    "outlier": row.outlier,
                    "reason": row.reason,
                }
            )
    return pd.DataFrame(rows).astype({"stars": "Int64"}).round(4)


def distance_text(table: pd.DataFrame) -> pd.DataFrame:
    """`distance_table`, as it would stand in a paper."""
    text = pd.DataFrame(
        {
            "Galaxy": row["galaxy"],
            "Fields": row["fields"],
            "Tip": with_error(row["tip"], row["tip_error"]),
            "Colour": number(row["colour"], 2),
            "Extinction": number(row["extinction"]),
            "Modulus": with_error(row["modulus"], row["modulus_error"]),
            "Distance (Mpc)": with_error(
                row["distance_mpc"],
                row["distance_error_mpc"],
                2 + (row["distance_mpc"] < 2),
            ),
            "Remark": row["reason"],
        }
        for row in table.to_dict("records")
    )
    names = ", ".join(table["zero_point"].dropna().unique()) or "none"
    text = text if any(text["Remark"]) else text.drop(columns="Remark")
    text.attrs["caption"] = (
        "Distances from the tip of the red giant branch. The tip is corrected for the "
        f"extinction, and refers to the colour given. Zero point: {names}. The "
        "error of a modulus holds those of the tip, the extinction and the zero point."
    )
    return text


def compare_distances(
    galaxies: Sequence[Galaxy], known: Mapping[str, Mapping[str, Any]]
) -> Iterator[Comparison]:
    """Each modulus beside the `known` one, by galaxy; a mock's tip beside its truth."""
    for galaxy in galaxies:
        fit, reference = galaxy.fit, known.get(galaxy.name, {})
        simulated = any(field.simulated for field in galaxy.fields)
        if fit and fit.truth:
            yield Comparison(
                "Galaxies",
                f"{galaxy.name} tip in colour and magnitude (mag)",
                fit["tip"].value,
                fit["tip"].error,
                fit.truth["tip"],
                source="truth",
                simulated=simulated,
            )
        modulus = fit.distance_modulus if fit else None
        yield Comparison(
            "Galaxies",
            f"{galaxy.name} distance modulus (mag)",
            modulus.value if modulus else None,
            modulus.error if modulus else None,
            reference.get("value"),
            reference.get("error"),
            reference.get("source", ""),
            simulated,
            galaxy.reason or f"zero point: {fit and fit.zero_point}",
        )
