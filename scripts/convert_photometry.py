"""Turn APASS or synthetic magnitudes into I and V−I."""

from _log import start_log

from firstrung.archives.adql import SYNTHETIC_COLUMNS
from firstrung.archives.apass import standard_apass
from firstrung.sample.photometry import from_apass, from_synthetic
from firstrung.tables.read import read_stars, read_table
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    path = snakemake.input.magnitudes
    if settings["photometry"] == "synthetic":
        rows = read_stars(path, ["source_id", *SYNTHETIC_COLUMNS])
        photometry = from_synthetic(rows, error_floor=settings["error_floor"])
    else:
        stars = read_stars(path, ["source_id"], ["angdist"])
        photometry = from_apass(stars.join(standard_apass(read_table(path), path)))
    write_table(photometry, snakemake.output.table)
