"""Fetch the Bayestar 2015 map, unless it is in place."""

from _log import start_log

from firstrung.archives.downloads import data_folder
from firstrung.archives.dust_maps import BAYESTAR, Dataverse

if __name__ == "__main__":
    start_log(snakemake)
    service = Dataverse("Dataverse", **snakemake.params.settings["dataverse"])
    service.link(
        BAYESTAR, data_folder(), snakemake.output.map, snakemake.output.provenance
    )
