"""Download the final sample of Li et al. 2022 from VizieR."""

from _log import start_log

from firstrung.archives.settings import Vizier
from firstrung.archives.vizier import VizierClient

if __name__ == "__main__":
    start_log(snakemake)
    download = VizierClient(Vizier(**snakemake.params.settings["vizier"])).download()
    download.store(snakemake.output.table, snakemake.output.provenance)
