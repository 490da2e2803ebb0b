"""Read one batch of a sky's tables, and sort its stars by HEALPix cell."""

from _log import start_log

from firstrung.denoise.settings import Options
from firstrung.denoise.sky.sorting import sort_tables

if __name__ == "__main__":
    start_log(snakemake)
    tables = [table for table, _size, _time in snakemake.params.tables]
    options = Options(**snakemake.params.options)
    sort_tables(tables, snakemake.output.part, snakemake.output.counts, options)
