"""Download TGAS, joined with 2MASS, from the Gaia archive."""

from _log import start_log

from firstrung.archives.adql import TgasTables
from firstrung.archives.settings import Tap
from firstrung.archives.tap import TapClient

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    select = TgasTables(**settings["tables"]).joined()
    download = TapClient(Tap(**settings["tap"])).download(select)
    download.store(snakemake.output.table, snakemake.output.provenance)
