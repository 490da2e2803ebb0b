"""Fetch both hemispheres of the SFD map, unless they are in place."""

from _log import start_log

from firstrung.archives.downloads import data_folder
from firstrung.archives.dust_maps import SFD, Dataverse

if __name__ == "__main__":
    start_log(snakemake)
    service = Dataverse("Dataverse", **snakemake.params.settings["dataverse"])
    outputs = zip(SFD, snakemake.output.maps, snakemake.output.provenance, strict=True)
    for hemisphere, link, provenance in outputs:
        service.link(hemisphere, data_folder(), link, provenance)
