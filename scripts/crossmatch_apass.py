"""Match the Gaia stars with an APASS catalogue on disk."""

from _log import start_log

from firstrung.archives.criteria import Match
from firstrung.sample.crossmatch import crossmatch
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    match = Match(**snakemake.params.settings["match"])
    matches = crossmatch(snakemake.input.gaia, snakemake.input.apass, match)
    write_table(matches, snakemake.output.table)
