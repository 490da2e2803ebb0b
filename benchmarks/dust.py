"""The ten dust rounds, and what surrounds them: `python benchmarks/dust.py`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from astropy.coordinates import SkyCoord
from scipy.integrate import quad
from timing import Timing, best_of, markdown, time_command

from firstrung.denoise.dust.bayestar import SightLines, read_dust_map
from firstrung.denoise.paper.distance_prior import distance_prior_moments
from firstrung.denoise.settings import SCALE_LENGTH
from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.tgas import draw_stars, iter_tgas
from firstrung.tables.write import write_chunks

FIRSTRUNG = Path(sys.executable).with_name("firstrung")
# The map covers three quarters of the sky, which leaves the paper's 1.4 million.
WHOLE_SKY = 1_870_000


def command(folder: Path, dust_map: Path, n_stars: int) -> Timing:
    table, out = folder / "stars.parquet", folder / "out.parquet"
    write_chunks(iter_tgas(n_stars, seed=7), table)
    plain = [FIRSTRUNG, "denoise", table, "--out", out]
    without, _ = time_command(plain)
    seconds, peak = time_command([*plain, "--dust-map", dust_map])
    case = f"{n_stars:,} stars, three quarters within the map, file to file"
    timing = (
        "ten dust rounds",
        case,
        seconds,
        seconds / without,
        "the time without dust",
    )
    if n_stars < WHOLE_SKY:
        return Timing(*timing, peak_mb=peak)
    met = seconds < 180 and peak - dust_map.stat().st_size / 2**20 < 2048
    return Timing(*timing, "about 3 minutes; under 2 GB, the map aside", met, peak)


def queries(path: Path) -> Timing:
    dust_map, stars = read_dust_map(path), draw_stars(400_000, seed=8)
    ra, dec = stars[["ra", "dec"]].to_numpy().T
    distance = 1000 / stars["true_parallax"].to_numpy()
    lines = SightLines.towards(ra, dec)
    ours = best_of(lambda: dust_map.reddening(lines, distance), 3)
    places = SkyCoord(ra, dec, distance, unit=("deg", "deg", "pc"))
    direct = best_of(lambda: dust_map.query(places, mode="median"), 3)
    case = f"{len(stars):,} stars, one round"
    return Timing("dust query", case, ours, direct / ours, "faster than one plain call")


def distance_prior() -> Timing:
    value, error = draw_stars(200_000, 9)[["parallax", "parallax_error"]].to_numpy().T

    def integrand(r: float, star: int, power: int) -> float:
        pull = (1 / r - value[star]) / error[star]
        return r ** (2 - power) * np.exp(-r / SCALE_LENGTH - pull**2 / 2)

    def by_quadrature() -> None:
        for star in range(100):
            peak = 1 / max(value[star], 0.1)
            for power in range(3):
                quad(integrand, 1e-3, 50, (star, power), points=[peak], limit=200)

    ours = best_of(lambda: distance_prior_moments(value, error), 3)
    ratio = best_of(by_quadrature, 1) / 100 / (ours / value.size)
    case = f"{value.size:,} stars"
    return Timing("distance prior", case, ours, ratio, "faster than scipy's quad")


def measure() -> list[Timing]:
    with TemporaryDirectory() as name:
        folder, dust_map = Path(name), Path(name, "map.h5")
        write_bayestar(dust_map, nside=64)
        command(folder, dust_map, 1000)  # Compiles the kernels.
        commands = [command(folder, dust_map, n) for n in (20_000, WHOLE_SKY)]
        return [*commands, queries(dust_map), distance_prior()]


if __name__ == "__main__":
    print(markdown(measure()))
