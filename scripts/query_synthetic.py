"""Download the same stars' synthetic V and I from Gaia DR3."""

from _job import Job

from firstrung.archives.adql import GiantQuery
from firstrung.archives.tap import download_query


def main(job: Job) -> None:
    query = GiantQuery(**job.settings["query"])
    download_query(query.synthetic_photometry(), job.settings["tap"], job.output)
