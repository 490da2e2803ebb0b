"""Download the red stars at high latitude from the Gaia archive."""

from _log import start_log

from firstrung.archives.adql import GiantQuery
from firstrung.archives.settings import Tap
from firstrung.archives.tap import TapClient

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    select = GiantQuery(**settings["query"]).astrometry()
    download = TapClient(Tap(**settings["tap"])).download(select)
    download.store(snakemake.output.table, snakemake.output.provenance)
