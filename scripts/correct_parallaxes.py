"""Apply the Lindegren zero point and Eq. 1."""

from _log import start_log

from firstrung.sample.zero_point import correct_parallaxes
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    residual = snakemake.params.settings["residual_offset"]
    corrected = correct_parallaxes(snakemake.input.gaia, residual=residual)
    write_table(corrected, snakemake.output.table)
