"""Read each star's reddening, and its error, from the SFD map."""

from _log import start_log

from firstrung.sample.sfd import reddening_table
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    reddening = reddening_table(snakemake.input.gaia, snakemake.input.maps)
    write_table(reddening, snakemake.output.table)
