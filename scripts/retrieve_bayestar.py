"""Fetch the Bayestar 2015 map, unless it is in place."""

from _job import Job

from firstrung.archives.downloads import data_folder
from firstrung.archives.dust_maps import BAYESTAR, Dataverse


def main(job: Job) -> None:
    service = Dataverse("Dataverse", **job.settings["dataverse"])
    service.link(BAYESTAR, data_folder(), job.output["map"], job.output["provenance"])
