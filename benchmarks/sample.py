"""From raw catalogues to the sample of giants, and the crossmatch beside stilts."""

import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from astropy.table import Table
from timing import Timing, best_of, markdown, time_command

from firstrung.archives.adql import GAIA_COLUMNS
from firstrung.archives.replies import read_votable
from firstrung.numerics.sphere import unit_vectors
from firstrung.sample.chain import build_sample
from firstrung.sample.crossmatch import nearest
from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.sfd import write_sfd
from firstrung.tables.read import read_table
from firstrung.tables.write import write_table

SIZES = (125_000, 1_250_000)
SNAKEFILE = Path(__file__).resolve().parents[1] / "Snakefile"
# The Gaia stars of the default sky, for each giant of its sample; rather too few.
STARS_PER_GIANT = 11


def write_sky(folder: Path, size: int) -> dict:
    """Write the catalogues. Returns them, and the maps, as `giants.files`."""
    sky = simulate_catalogues(size // STARS_PER_GIANT, seed=11)
    gaia = sky.gaia.sample(size, random_state=0)
    write_table(gaia, folder / "gaia.parquet")
    write_table(sky.apass, folder / "apass.parquet")
    write_table(gaia[["ra", "dec"]].assign(star=range(size)), folder / "stars.fits")
    sources = sky.apass[["RAJ2000", "DEJ2000"]].assign(source=range(len(sky.apass)))
    write_table(sources, folder / "sources.fits")
    names = {name: str(folder / f"{name}.parquet") for name in ("gaia", "apass")}
    return names | {
        "sfd": [str(folder / name) for name in ("north.fits", "south.fits")]
    }


def through_python(files: dict, folder: Path) -> float:
    def run() -> None:
        giants, _ = build_sample(files["gaia"], files["apass"], files["sfd"])
        write_table(giants, folder / "giants.parquet")

    return best_of(run, 2)


def through_workflow(files: dict, folder: Path) -> tuple[float, float]:
    config = {
        "giants": {"source": "archives", "files": files},
        "galaxies": {"source": "published", "fields": []},
        "tip": {"betas": [0.3]},
    }
    (folder / "config.json").write_text(json.dumps(config))
    options = ["-s", SNAKEFILE, "--cores=2", "--forceall", "--configfile=config.json"]
    target = "results/default/sample/giants.parquet"
    return time_command(
        [sys.executable, "-m", "snakemake", *options, "--", target], cwd=folder
    )


def match_files(folder: Path) -> None:
    stars, sources = (
        read_table(folder / f"{name}.fits") for name in ("stars", "sources")
    )
    star, source, separation = nearest(
        unit_vectors(stars["ra"], stars["dec"]),
        unit_vectors(sources["RAJ2000"], sources["DEJ2000"]),
        5,
    )
    pairs = pd.DataFrame({"star": star, "source": source, "separation": separation})
    write_table(pairs, folder / "ours.fits")


def beside_stilts(folder: Path, case: str) -> Timing:
    """File to file, in FITS. The time of stilts is less that of its start."""
    ours = best_of(lambda: match_files(folder), 2)
    if not shutil.which("stilts"):
        return Timing("Local crossmatch", f"{case}; stilts is not installed", ours)
    command = (
        "stilts tskymatch2 in1=stars.fits in2=sources.fits out=theirs.fits error=5 "
        "find=best1 ra1=ra dec1=dec ra2=RAJ2000 dec2=DEJ2000"
    )
    theirs = time_command(command.split(), cwd=folder)[0]
    theirs -= time_command(["stilts", "calc", "expression=1"])[0]
    pairs = [
        read_table(folder / name)[["star", "source"]].sort_values("star").to_numpy()
        for name in ("ours.fits", "theirs.fits")
    ]
    same = pairs[0].shape == pairs[1].shape and bool((pairs[0] == pairs[1]).all())
    return Timing(
        "Local crossmatch",
        case,
        ours,
        theirs / ours,
        "as fast as stilts",
        "the same pairs",
        same,
    )


def reading_a_reply(files: dict, case: str) -> Timing:
    """What a download costs besides the wait. The Gaia archive sends BINARY2."""
    reply = io.BytesIO()
    rows = read_table(files["gaia"])[list(GAIA_COLUMNS)]
    table = Table.from_pandas(rows.astype({"astrometric_params_solved": "int16"}))
    table.write(reply, format="votable", tabledata_format="binary2")
    return Timing(
        "Reading a TAP reply", case, best_of(lambda: read_votable(reply.getvalue()), 1)
    )


def measure() -> list[Timing]:
    timings: list[Timing] = []
    first: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_sfd([folder / "north.fits", folder / "south.fits"], pixels=4096)
        for size in SIZES:
            files, case = write_sky(folder, size), f"{size:,} stars"
            results = {
                "Raw tables to sample, Python": (through_python(files, folder), None),
                "Raw tables to sample, workflow": through_workflow(files, folder),
            }
            for feature, (seconds, peak) in results.items():
                ratio = seconds / first.setdefault(feature, seconds)
                against = (ratio, "the time of a tenth", "at most 10 ×", ratio <= 10)
                scaling = against if size > SIZES[0] else ()
                timings.append(Timing(feature, case, seconds, *scaling, peak_mb=peak))
            timings.append(beside_stilts(folder, case))
            if size == SIZES[0]:
                timings.append(reading_a_reply(files, case))
    return timings


if __name__ == "__main__":
    print(markdown(measure()))
