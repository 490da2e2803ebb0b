"""Ask IRSA for the reddening of each Gaia star that is far enough to be a giant."""

from _log import start_log

from firstrung.archives.irsa import IrsaClient
from firstrung.archives.settings import Irsa

if __name__ == "__main__":
    start_log(snakemake)
    client = IrsaClient(Irsa(**snakemake.params.settings["irsa"]))
    download = client.download(snakemake.input.gaia)
    download.store(snakemake.output.table, snakemake.output.provenance)
