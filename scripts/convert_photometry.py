"""Turn APASS or synthetic magnitudes into I and V−I."""

from _log import start_log

from firstrung.sample.photometry import from_apass, from_synthetic
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    settings, path = snakemake.params.settings, snakemake.input.magnitudes
    if settings["photometry"] == "synthetic":
        photometry = from_synthetic(path, error_floor=settings["error_floor"])
    else:
        photometry = from_apass(path)
    write_table(photometry, snakemake.output.table)
