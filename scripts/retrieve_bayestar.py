"""Fetch the Bayestar 2015 map, unless it is in place."""

from _log import start_log

from firstrung.archives.dust_maps import BAYESTAR, DataverseClient
from firstrung.archives.settings import Dataverse

if __name__ == "__main__":
    start_log(snakemake)
    client = DataverseClient(Dataverse(**snakemake.params.settings["dataverse"]))
    client.link(BAYESTAR, snakemake.output.map, snakemake.output.provenance)
