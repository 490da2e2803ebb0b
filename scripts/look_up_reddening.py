"""Read each star's reddening, and its error, from the SFD map."""

from _log import start_log

from firstrung.sample.sfd import reddening_table
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    stars = read_stars(snakemake.input.gaia, ["source_id", "ra", "dec"])
    write_table(reddening_table(stars, snakemake.input.maps), snakemake.output.table)
