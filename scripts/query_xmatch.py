"""Match the Gaia stars with APASS at CDS."""

from _log import start_log

from firstrung.archives.criteria import Match
from firstrung.archives.settings import Xmatch
from firstrung.archives.xmatch import XmatchClient

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    client = XmatchClient(Xmatch(**settings["xmatch"]))
    download = client.download(snakemake.input.gaia, Match(**settings["match"]))
    download.store(snakemake.output.table, snakemake.output.provenance)
