"""Apply the Lindegren zero point and Eq. 1."""

from _log import start_log

from firstrung.sample.zero_point import OPTIONAL, REQUIRED, correct_parallaxes
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    gaia = read_stars(snakemake.input.gaia, REQUIRED, OPTIONAL)
    corrected = correct_parallaxes(
        gaia, residual=snakemake.params.settings["residual_offset"]
    )
    write_table(corrected, snakemake.output.table)
