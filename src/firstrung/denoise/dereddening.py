"""Correcting photometry for dust, beside the photometry as it was observed."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from firstrung.errors import InputError
from firstrung.files import PathLike
from firstrung.tables.read import column_names, read_stars

# A / E(B-V) for a map in SFD units: Schlafly & Finkbeiner (2011), Table 6.
BAND_EXTINCTION = {"v": 2.742, "i": 1.505, "j": 0.709, "k": 0.302, "ks": 0.302}
# Those of V times the ratios of Wang & Chen (2019), which hold for red clump stars.
BAND_EXTINCTION |= {"g": 0.789 * 2.742, "bp": 1.002 * 2.742, "rp": 0.589 * 2.742}
SUFFIX = "_dereddened"


def extinction_ratios(
    columns: Sequence[str], bands: Mapping[str, str], given: Mapping[str, float]
) -> dict[str, float]:
    """What each column gains per unit of reddening: as `given`, or from its band."""
    if unknown := sorted(given.keys() - columns):
        raise InputError(f"extinction: {unknown[0]} is not one of {', '.join(columns)}")
    ratios = dict(given)
    for column in (column for column in columns if column not in given):
        names = bands.get(column, "").lower().split("-")
        if not BAND_EXTINCTION.keys() >= set(names):
            raise InputError(
                f"the extinction of {column} (band: {bands.get(column) or 'unnamed'}) "
                "is not known; give it per unit of E(B-V), for example mag=0.709 and "
                "colour=0.407 for J and J-Ks"
            )
        first, *second = (BAND_EXTINCTION[name] for name in names)
        ratios[column] = first - sum(second)
    if not np.isfinite(list(ratios.values())).all():
        raise InputError(f"extinction: every value must be finite, not {ratios}")
    return ratios


def with_reddening(
    stars: pd.DataFrame, reddening: np.ndarray, ratios: Mapping[str, float]
) -> pd.DataFrame:
    """`stars` with `reddening`, `mag_dereddened`, `colour_dereddened` and so on."""
    corrected = {
        column + SUFFIX: stars[column] - ratio * reddening
        for column, ratio in ratios.items()
    }
    return stars.assign(reddening=reddening, **corrected)


def dereddened(stars: pd.DataFrame) -> pd.DataFrame:
    """`stars` with any dereddened photometry in place of the observed."""
    names = [name for name in stars if name.endswith(SUFFIX)]
    return stars.assign(**{name.removesuffix(SUFFIX): stars[name] for name in names})


def flag_unmapped(results: pd.DataFrame, stars: pd.DataFrame) -> pd.DataFrame:
    """`results` with the reason in the `flag` of each star that has no reddening."""
    if f"mag{SUFFIX}" not in stars:
        return results
    placed = np.isfinite(stars["ra"]) & (stars["dec"].abs() <= 90)
    flag = results["flag"].mask(stars["reddening"].isna(), "outside_dust_map")
    return results.assign(flag=flag.mask(~placed, "no_position"))


def read_denoised(path: PathLike, *extra: str) -> pd.DataFrame:
    """The stars that have a posterior, dereddened, with only their chief columns."""
    wanted = {"parallax", "parallax_error", "parallax_mean", "parallax_std"}
    wanted |= {"mag", "colour", *extra}
    present = [n for n in column_names(path) if n.removesuffix(SUFFIX) in wanted]
    stars = dereddened(read_stars(path, present, columns={n: n for n in present}))
    if stars["parallax_mean"].isna().all():
        raise InputError(f"{path}: no star has a result; the flag column says why")
    return stars[stars["parallax_mean"].notna()]
