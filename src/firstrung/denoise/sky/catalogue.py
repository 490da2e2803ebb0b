"""The finished catalogue: a folder that Parquet readers take for one table.

They skip the names that start with an underscore.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from firstrung.denoise.sky.plan import Plan
from firstrung.denoise.sky.region import PRIOR, STARS, TALLY, Tally
from firstrung.files import PathLike, replacing
from firstrung.tables.parquet import open_parquet
from firstrung.tables.write import write_table

INDEX, PRIORS = "_regions.csv", "_priors"


def gather_regions(
    plan: Plan, folders: Mapping[str, PathLike], out: PathLike
) -> pd.DataFrame:
    """Make `out`, whole or not at all, from each region's folder. Returns its index."""
    lines, flags, corrected = [], [], 0
    with replacing(out) as scratch:
        (scratch / PRIORS).mkdir(parents=True)
        for name, region in plan.regions.items():
            folder = Path(folders[name])
            _share(folder / STARS, scratch / f"{name}.parquet")
            _share(folder / PRIOR, scratch / PRIORS / f"{name}.json")
            tally = Tally.load(folder / TALLY)
            first, stop = region.cells
            lines.append([name, first, stop - 1, region.rows, tally.repeats])
            corrected += tally.corrected
            flags.append({flag or "no_flag": n for flag, n in tally.flags.items()})
        columns = ["region", "first_cell", "last_cell", "rows", "repeats"]
        index = pd.DataFrame(lines, columns=columns)
        index = index.join(pd.DataFrame(flags).fillna(0).astype(int))
        write_table(index, scratch / INDEX)
    index.attrs = open_parquet(folder / STARS).attrs | {"corrected": corrected}
    return index


def _share(file: Path, place: Path) -> None:
    try:
        place.hardlink_to(file)
    except OSError:  # Some clusters' file systems have no links between folders.
        shutil.copyfile(file, place)
