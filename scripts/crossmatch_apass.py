"""Match the Gaia stars with an APASS catalogue on disk."""

from _log import start_log

from firstrung.archives.apass import standard_apass
from firstrung.sample.crossmatch import crossmatch
from firstrung.tables.read import read_stars, read_table
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    match, path = snakemake.params.settings["match"], snakemake.input.apass
    matches = crossmatch(
        read_stars(snakemake.input.gaia, ["source_id", "ra", "dec", "pmra", "pmdec"]),
        standard_apass(read_table(path), path, "raj2000", "dej2000"),
        radius=match["radius"],
        years=match["apass_epoch"] - match["gaia_epoch"],
    )
    write_table(matches, snakemake.output.table)
