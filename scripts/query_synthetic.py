"""Download the same stars' synthetic V and I from Gaia DR3."""

from _log import start_log

from firstrung.archives.adql import GiantQuery
from firstrung.archives.settings import Tap
from firstrung.archives.tap import TapClient

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    select = GiantQuery(**settings["query"]).synthetic_photometry()
    download = TapClient(Tap(**settings["tap"])).download(select)
    download.store(snakemake.output.table, snakemake.output.provenance)
