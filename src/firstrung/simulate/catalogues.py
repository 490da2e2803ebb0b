"""A simulated sky as Gaia and APASS would list it: their columns, types and faults.

The relations between bands, Eq. 1 and the extinction law are written here anew, and the
other way round, so that a slip in `firstrung.sample` does not cancel.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from firstrung.branch.gaia_colours import gaia_photometry
from firstrung.numerics.sphere import angles, latitudes, moved
from firstrung.sample.zero_point import lindegren_zero_point
from firstrung.simulate.raw_sky import draw_sky
from firstrung.simulate.settings import Simulation

_APASS_YEARS = 2012.0 - 2016.0


@dataclass(frozen=True)
class Catalogues:
    """`gaia_source`, APASS DR9 as XMatch names it, and `synthetic_photometry_gspc`."""

    gaia: pd.DataFrame
    apass: pd.DataFrame
    synthetic: pd.DataFrame
    sky: pd.DataFrame


def simulate_catalogues(
    n_giants: int = Simulation().n_giants,
    truth: Mapping[str, float] | None = None,
    seed: int = 1,
) -> Catalogues:
    """The catalogues of a sky whose dust is that of `simulate.sfd`.

    `truth` changes any of the values of `Simulation`.
    """
    rng, truth = np.random.default_rng(seed), Simulation().truth | dict(truth or {})
    sky = draw_sky(n_giants, truth, rng)
    gaia = _gaia(sky, truth["error_scale"], rng)
    tables = gaia, _apass(sky, rng), _synthetic(sky, gaia, rng)
    for table in tables:
        table.attrs = {"simulated": True, "truth": dict(truth)}
    return Catalogues(*tables, sky)


def _gaia(
    sky: pd.DataFrame, error_scale: float, rng: np.random.Generator
) -> pd.DataFrame:
    size = len(sky)
    g_mag, bp_rp = gaia_photometry(
        sky["mag"], sky["bp_rp"].to_numpy(), rng, 1.505 * sky["reddening"]
    )
    solution = rng.choice(np.array([31, 95, 3], np.int8), size, p=[0.96, 0.033, 0.007])
    five, six, two = (solution == kind for kind in (31, 95, 3))
    wavenumber = 1.76 - 1.61 / np.pi * np.arctan(0.531 * bp_rp)
    pseudocolour = rng.normal(wavenumber, 0.005)
    # Beyond its calibration the true zero point is unknown; take that at the edge.
    zero_point = lindegren_zero_point(
        g_mag.clip(6.01, 20.99),
        wavenumber,
        pseudocolour.clip(1.241, 1.719),
        latitudes(sky["ra"], sky["dec"])[1],
        solution,
    )
    overcorrection = 0.010 + 0.0009 * (14 - g_mag)
    error = 0.018 * rng.lognormal(0, 0.3, size)
    parallax = rng.normal(1 / sky["distance"], error_scale * error)
    parallax += zero_point + overcorrection

    def single(values: NDArray, known: NDArray | bool = True) -> NDArray:
        return np.where(known, values, np.nan).astype(np.float32)

    return sky[["source_id", "ra", "dec", "b"]].assign(
        parallax=parallax,
        parallax_error=single(error, ~two),
        pmra=sky["pmra"].mask(two),
        pmdec=sky["pmdec"].mask(two),
        phot_g_mean_mag=single(g_mag),
        bp_rp=single(bp_rp),
        nu_eff_used_in_astrometry=single(wavenumber, five),
        pseudocolour=single(pseudocolour, six),
        astrometric_params_solved=solution,
        ruwe=single(0.8 + rng.lognormal(-1.4, 0.7, size), ~two),
    )


def _reddened(stars: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Johnson-Cousins V and I behind the dust."""
    v = stars["mag"] + stars["colour"] + 2.742 * stars["reddening"]
    return v, stars["mag"] + 1.505 * stars["reddening"]


def _apass(sky: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    stars = sky[~sky["is_companion"] & (rng.random(len(sky)) > 0.08)]
    places = moved(
        stars["ra"], stars["dec"], stars["pmra"], stars["pmdec"], _APASS_YEARS
    )
    stars = stars.assign(scatter=150.0)
    stars["ra"], stars["dec"] = angles(places)
    # Some stars have a second, fainter entry a few arcseconds away.
    seconds = stars[rng.random(len(stars)) < 0.05]
    seconds = seconds.assign(mag=seconds["mag"] + 2.5, scatter=2500.0)
    stars = pd.concat([stars, seconds]).sample(frac=1, random_state=rng)

    size = len(stars)
    east, north = rng.normal(0, stars["scatter"], (2, size))
    ra, dec = angles(moved(stars["ra"], stars["dec"], east, north, years=1))
    table = pd.DataFrame({"RAJ2000": ra.round(6), "DEJ2000": dec.round(6)})
    once = rng.random(size) < 0.15  # Seen once, so without a scatter to quote.
    for band, mag in _apass_bands(stars, rng).items():
        error = (0.052 * rng.lognormal(0, 0.65, size)).round(3)
        missing = np.where(rng.random(size) < 0.01, np.nan, 0)
        quoted = np.where(once | (rng.random(size) < 0.02), 0, error)
        table[band] = np.float32(rng.normal(mag, error).round(3) + missing)
        table[f"e_{band}"] = np.float32(quoted + missing)
    return table


def _apass_bands(stars: pd.DataFrame, rng: np.random.Generator) -> dict[str, pd.Series]:
    v, cousins = _reddened(stars)
    r_minus_i = 0.52 * (v - cousins) - 0.25
    r = rng.normal(cousins, 0.0078) + 1.2444 * r_minus_i + 0.382
    g = r + (v + 0.0038 - r) / (1 - 0.5784)
    excess = (r_minus_i - 0.21) / 0.994  # r′ − i′ − 0.21
    r_prime = r - 0.035 * excess
    return {
        "Vmag": v,
        "gpmag": (g + 0.06 * (r_prime + 0.53)) / 1.06,
        "rpmag": r_prime,
        "ipmag": r_prime - excess - 0.21,
    }


def _synthetic(
    sky: pd.DataFrame, gaia: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    listed = rng.random(len(sky)) > 0.03
    stars = sky[listed]
    # The flag marks the range that was validated, and says nothing of a star's quality.
    validated = (gaia["phot_g_mean_mag"] >= 10.8) & (gaia["bp_rp"] <= 2.6)
    size = len(stars)
    table = stars[["source_id"]].reset_index(drop=True)
    for band, true in zip("vi", _reddened(stars), strict=True):
        noise = 0.003 * rng.lognormal(0, 0.6, size)
        mag = rng.normal(true, np.hypot(noise, 0.01))
        flux = 10 ** (-0.4 * (mag + 26.8))
        table[f"{band}_jkc_mag"] = np.float32(mag)
        table[f"{band}_jkc_flux"] = np.float32(flux)
        table[f"{band}_jkc_flux_error"] = np.float32(flux * noise / 1.0857)
        table[f"{band}_jkc_flag"] = validated[listed].to_numpy(np.int8)
    return table
