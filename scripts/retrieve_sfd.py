"""Fetch both hemispheres of the SFD map, unless they are in place."""

from _job import Job

from firstrung.archives.downloads import data_folder
from firstrung.archives.dust_maps import SFD, Dataverse


def main(job: Job) -> None:
    service = Dataverse("Dataverse", **job.settings["dataverse"])
    outputs = zip(SFD, job.output["maps"], job.output["provenance"], strict=True)
    for hemisphere, link, provenance in outputs:
        service.link(hemisphere, data_folder(), link, provenance)
