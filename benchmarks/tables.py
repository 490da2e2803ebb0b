"""Reading and writing a Gaia-like table, beside pandas and astropy."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table
from timing import Timing, best_of, markdown, time_command

from firstrung.tables.read import read_stars, read_table
from firstrung.tables.write import write_chunks, write_table

ROWS = 500_000
COPIES = 10
WANTED = ["source_id", "parallax", "parallax_error", "mag", "mag_error", "colour"]
STREAM = (
    "import sys; from firstrung.tables import read, write;"
    "chunks = read.iter_rows_and_stars("
    "sys.argv[1], ['parallax', 'mag'], bound_for=sys.argv[2]);"
    "write.write_chunks((rows for rows, _ in chunks), sys.argv[2])"
)
# For each suffix: the peer's name, its writer and its reader.
PEERS = {
    "csv": ("pandas", partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "parquet": ("pandas", pd.DataFrame.to_parquet, pd.read_parquet),
    "fits": (
        "astropy",
        lambda table, path: Table.from_pandas(table).write(path, overwrite=True),
        lambda path: Table.read(path).to_pandas(),
    ),
}


def gaia_like(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    names = (
        "ra dec parallax parallax_error pmra pmdec ruwe phot_g_mean_mag "
        "phot_g_mean_flux_over_error bp_rp"
    )
    columns = {name: rng.uniform(1, 20, rows).round(8) for name in names.split()}
    columns["parallax_error"] /= 100
    columns["ra"] *= 18
    flags = rng.choice(["fine", "faint", "no colour"], rows)
    identifiers = rng.integers(2**60, 2**62, rows)
    return pd.DataFrame({"source_id": identifiers, **columns, "flag": flags})


def measure() -> list[Timing]:
    table, timings = gaia_like(ROWS), []
    with tempfile.TemporaryDirectory() as folder:
        for suffix, (peer, their_write, their_read) in PEERS.items():
            path, copy = Path(folder, f"in.{suffix}"), Path(folder, f"out.{suffix}")
            case = f"{suffix}, {ROWS:,} rows"
            writing = best_of(partial(their_write, table, path), 1 + (suffix != "csv"))
            reading = best_of(partial(their_read, path), 2)
            for feature, ours, theirs in [
                ("Write a table", partial(write_table, table, path), writing),
                ("Read a table", partial(read_table, path), reading),
                ("Read its stars", partial(read_stars, path, WANTED), reading),
            ]:
                seconds = best_of(ours, 3)
                timings.append(Timing(feature, case, seconds, theirs / seconds, peer))
            for copies in (2, COPIES):
                write_chunks([table] * copies, path)
                seconds, peak = time_command([sys.executable, "-c", STREAM, path, copy])
                case = f"{suffix}, {copies * ROWS:,} rows"
                timings.append(Timing("Stream a table", case, seconds, peak_mb=peak))
    return timings


if __name__ == "__main__":
    print(markdown(measure()))
