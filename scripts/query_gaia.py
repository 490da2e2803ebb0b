"""Download the red stars at high latitude from the Gaia archive."""

from _log import start_log

from firstrung.archives.adql import GiantQuery
from firstrung.archives.tap import download_query

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    query = GiantQuery(**settings["query"])
    download_query(query.astrometry(), settings["tap"], snakemake.output)
