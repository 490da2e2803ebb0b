"""Download the red stars at high latitude from the Gaia archive."""

from _job import Job

from firstrung.archives.adql import GiantQuery
from firstrung.archives.tap import download_query


def main(job: Job) -> None:
    query = GiantQuery(**job.settings["query"])
    download_query(query.astrometry(), job.settings["tap"], job.output)
