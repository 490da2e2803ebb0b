"""Apply the zero point of the stars' release, and in EDR3 and DR3 Eq. 1."""

from _log import start_log

from firstrung.sample.zero_point import correct_parallaxes
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    corrected = correct_parallaxes(
        snakemake.input.gaia,
        residual=settings["residual_offset"],
        release=settings["stated_release"],
    )
    write_table(corrected, snakemake.output.table)
