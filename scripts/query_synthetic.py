"""Download the same stars' synthetic V and I from Gaia DR3."""

from _log import start_log

from firstrung.archives.adql import GiantQuery
from firstrung.archives.tap import download_query

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    query = GiantQuery(**settings["query"])
    download_query(query.synthetic_photometry(), settings["tap"], snakemake.output)
