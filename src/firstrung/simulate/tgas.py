"""A TGAS × 2MASS sky with known truth, in the Gaia archive's own columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from firstrung.errors import InputError
from firstrung.numerics.sphere import TO_GALACTIC
from firstrung.simulate.dust_layer import true_reddening
from firstrung.simulate.populations import POPULATIONS, Population

Stars = dict[str, np.ndarray]

CHUNK = 100_000
FIRST_SOURCE_ID = 2**60 + 1  # Like Gaia's, these do not survive a float.
BRIGHTEST_V, HALF_COMPLETE_V, FAINTEST_V = 5.0, 11.4, 12.2
EXTINCTION_V, EXTINCTION_J, EXTINCTION_KS = 2.742, 0.709, 0.302  # per E(B-V)
SOLAR_MOTION = np.array([[11.1], [12.2], [7.3]])  # km/s
ELLIPSOID = np.array([[1.0], [0.65], [0.5]])  # Dispersions over the radial one.
AU_PER_YEAR = 4.74047  # km/s

CLUSTER_MEMBERS = 16
CLUSTER_L, CLUSTER_B = 215.696, 31.896  # M67, degrees
CLUSTER_PARALLAX = 1.152  # mas
CLUSTER_MOTION = -11.0, -2.9  # mas/yr

# The archive's names, and the standard names of the same quantities.
STANDARD_NAMES = {"j_m": "mag", "j_msigcom": "mag_error"}


def draw_tgas(
    n_stars: int, seed: int = 1, *, dust: bool = True, defects: bool = True
) -> pd.DataFrame:
    """The whole sky, as the archive's join of TGAS and 2MASS would return it.

    Columns are source_id, ra, dec, parallax, parallax_error, pmra, pmdec, j_m,
    j_msigcom, ks_m, ks_msigcom and ph_qual; then true_parallax, true_reddening,
    true_colour and true_absolute_mag (both free of dust), and in_cluster. With
    `defects`, 0.3% of the stars have photometry that the paper's cuts remove.
    """
    chunks = iter_tgas(n_stars, seed, dust=dust, defects=defects)
    stars = pd.concat(chunks, ignore_index=True)
    stars.attrs = {"simulated": True}
    return stars


def iter_tgas(
    n_stars: int, seed: int = 1, *, dust: bool = True, defects: bool = True
) -> Iterator[pd.DataFrame]:
    """The rows of `draw_tgas`, a chunk at a time. The cluster is in the first."""
    if n_stars < 1:
        raise InputError(f"a simulated sky needs at least one star, not {n_stars}")
    for start in range(0, n_stars, CHUNK):
        rng = np.random.default_rng([seed, start])
        size = min(CHUNK, n_stars - start)
        members = 0 if start else min(CLUSTER_MEMBERS, size // 10)
        parts = [_cluster(rng, members, dust), _field(rng, size - members, dust)]
        table = _observe(rng, _take(_join(parts), rng.permutation(size)))
        table.insert(0, "source_id", FIRST_SOURCE_ID + start + np.arange(size))
        if defects:
            _spoil(rng, table)
        table.attrs = {"simulated": True}
        yield table


def draw_stars(n_stars: int, seed: int = 1, *, dust: bool = False) -> pd.DataFrame:
    """Mock stars like those of TGAS, without defects and ready to be de-noised."""
    raw = draw_tgas(n_stars, seed, dust=dust, defects=False)
    raw.attrs["bands"] = {"mag": "J", "colour": "J-Ks"}
    return (
        raw.assign(
            colour=raw["j_m"] - raw["ks_m"],
            colour_error=np.hypot(raw["j_msigcom"], raw["ks_msigcom"]),
        )
        .rename(columns=STANDARD_NAMES)
        .drop(columns=["ks_m", "ks_msigcom", "ph_qual"])
    )


def _join(parts: list[Stars]) -> Stars:
    return {key: np.concatenate([part[key] for part in parts], -1) for key in parts[0]}


def _take(stars: Stars, rows: np.ndarray) -> Stars:
    return {key: values[..., rows] for key, values in stars.items()}


def _absolute_v(colour: np.ndarray, absolute: np.ndarray) -> np.ndarray:
    return absolute + 0.05 + 2.85 * colour


def _detected(rng: np.random.Generator, stars: Stars, dust: bool) -> Stars:
    """Redden the stars, and keep those within the range of V that TGAS has."""
    reddening = dust * true_reddening(stars["direction"], stars["distance"])
    v = _absolute_v(stars["colour"], stars["absolute"]) + EXTINCTION_V * reddening
    v += 5 * np.log10(stars["distance"]) + 10
    limit = rng.logistic(HALF_COMPLETE_V, 0.2, v.size)
    seen = np.flatnonzero((v > BRIGHTEST_V) & (v < limit))
    return _take({**stars, "reddening": reddening}, seen)


def _field(rng: np.random.Generator, n: int, dust: bool) -> Stars:
    shares = [population.share for population in POPULATIONS.values()]
    parts: list[Stars] = []
    while sum(part["distance"].size for part in parts) < n:
        counts = rng.multinomial(n // 2 + 100, shares)
        parts += [
            _detected(rng, _disc(rng, population, count), dust)
            for population, count in zip(POPULATIONS.values(), counts, strict=True)
        ]
    stars = _join(parts)
    return _take(stars, rng.permutation(stars["distance"].size)[:n])


def _disc(rng: np.random.Generator, population: Population, n: int) -> Stars:
    colour, absolute = population.draw(rng, n)
    v = FAINTEST_V - rng.exponential(1 / (np.log(10) * population.count_slope), n)
    distance = 10 ** (0.2 * (v - _absolute_v(colour, absolute)) - 2)
    # At a given distance, |sin b| is an exponential cut off at 1.
    scale = population.scale_height / distance
    sin_b = -scale * np.log1p(rng.random(n) * np.expm1(-1 / scale))
    sin_b *= rng.choice([-1.0, 1.0], n)
    return {
        "colour": colour,
        "absolute": absolute,
        "distance": distance,
        "direction": _unit_vectors(rng.uniform(0, 2 * np.pi, n), sin_b),
        "dispersion": np.full(n, population.dispersion),
        "in_cluster": np.zeros(n, bool),
    }


def _cluster(rng: np.random.Generator, n: int, dust: bool) -> Stars:
    """M67 as TGAS sees it: giants, and a few blue stragglers."""
    stars = _join([_disc(rng, group, 200) for group in POPULATIONS.values()])
    stars = _take(stars, rng.permutation(np.flatnonzero(stars["absolute"] > -3)))
    size = stars["distance"].size
    east, north = np.radians(rng.normal(0, 0.1, (2, size)))
    b = np.radians(CLUSTER_B) + north
    stars |= {
        "direction": _unit_vectors(np.radians(CLUSTER_L) + east / np.cos(b), np.sin(b)),
        "distance": rng.normal(1 / CLUSTER_PARALLAX, 0.002, size),
        "in_cluster": np.ones(size, bool),
    }
    return _take(_detected(rng, stars, dust), np.arange(n))


def _unit_vectors(longitude: np.ndarray, sin_b: np.ndarray) -> np.ndarray:
    cos_b = np.sqrt(1 - sin_b**2)
    return np.array([cos_b * np.cos(longitude), cos_b * np.sin(longitude), sin_b])


def _astrometry(rng: np.random.Generator, stars: Stars) -> Stars:
    n = stars["distance"].size
    velocity = stars["dispersion"] * ELLIPSOID * rng.standard_normal((3, n))
    velocity[1] -= stars["dispersion"] ** 2 / 80  # Asymmetric drift.
    x, y, z = np.einsum("ij,jn", TO_GALACTIC.T, stars["direction"])
    u, v, w = np.einsum("ij,jn", TO_GALACTIC.T, velocity - SOLAR_MOTION)
    cos_dec = np.hypot(x, y)
    across = np.array([x * v - y * u, w * cos_dec**2 - z * (x * u + y * v)]) / cos_dec
    motion = across / (AU_PER_YEAR * stars["distance"])
    motion[:, stars["in_cluster"]] = np.array(CLUSTER_MOTION)[:, None]
    # TGAS has a floor near 0.21 mas and a median of 0.32, and was cut at 1.
    error = 0.21 + 0.79 * np.tanh(rng.lognormal(np.log(0.14), 0.95, n))
    pmra, pmdec = motion + 3 * error * rng.standard_normal((2, n))
    return {
        "ra": np.degrees(np.arctan2(y, x)) % 360,
        "dec": np.degrees(np.arctan2(z, cos_dec)),
        "parallax": 1 / stars["distance"] + error * rng.standard_normal(n),
        "parallax_error": error,
        "pmra": pmra,
        "pmdec": pmdec,
    }


def _observe(rng: np.random.Generator, stars: Stars) -> pd.DataFrame:
    columns = _astrometry(rng, stars)
    j = stars["absolute"] + 5 * np.log10(stars["distance"]) + 10
    bands = {
        "j": (j + EXTINCTION_J * stars["reddening"], 0.007),
        "ks": (j - stars["colour"] + EXTINCTION_KS * stars["reddening"], 0.005),
    }
    for band, (mag, excess) in bands.items():
        # 2MASS quotes thousandths of a magnitude.
        error = np.round(0.016 + rng.lognormal(np.log(excess), 0.55, j.size), 3)
        columns[f"{band}_m"] = np.round(mag + error * rng.standard_normal(j.size), 3)
        columns[f"{band}_msigcom"] = error
    return pd.DataFrame(
        {
            **columns,
            "ph_qual": "AAA",
            "true_parallax": 1 / stars["distance"],
            "true_reddening": stars["reddening"],
            "true_colour": stars["colour"],
            "true_absolute_mag": stars["absolute"],
            "in_cluster": stars["in_cluster"],
        }
    )


def _spoil(rng: np.random.Generator, table: pd.DataFrame) -> None:
    """Give one field star in a thousand each of the faults of the real table."""
    fault = np.where(table["in_cluster"], -1, rng.integers(1000, size=len(table)))
    table.loc[fault == 0, ["ks_msigcom", "ph_qual"]] = np.nan, "AAU"
    table.loc[fault == 1, ["j_m", "j_msigcom", "ph_qual"]] = np.nan, np.nan, "XAA"
    table.loc[fault == 2, ["j_m", "j_msigcom", "ks_m", "ks_msigcom"]] = 0.0
