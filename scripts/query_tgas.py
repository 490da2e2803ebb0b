"""Download TGAS, joined with 2MASS, from the Gaia archive."""

from _log import start_log

from firstrung.archives.adql import tgas_with_2mass
from firstrung.archives.tap import download_query

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    select = tgas_with_2mass(**settings["tables"])
    download_query(select, settings["tap"], snakemake.output)
