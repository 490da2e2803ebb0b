"""Put the Hipparcos 2 catalogue under the standard names."""

from _log import start_log

from firstrung.archives.hipparcos import read_hipparcos
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    write_table(read_hipparcos(snakemake.input.catalogue), snakemake.output.stars)
