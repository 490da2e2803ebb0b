"""Fetch both hemispheres of the SFD map, unless they are in place."""

from _log import start_log

from firstrung.archives.dust_maps import SFD, DataverseClient
from firstrung.archives.settings import Dataverse

if __name__ == "__main__":
    start_log(snakemake)
    client = DataverseClient(Dataverse(**snakemake.params.settings["dataverse"]))
    outputs = zip(SFD, snakemake.output.maps, snakemake.output.provenance, strict=True)
    for hemisphere, link, provenance in outputs:
        client.link(hemisphere, link, provenance)
