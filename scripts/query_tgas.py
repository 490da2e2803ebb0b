"""Download TGAS, joined with 2MASS, from the Gaia archive."""

from _job import Job

from firstrung.archives.adql import tgas_with_2mass
from firstrung.archives.tap import download_query


def main(job: Job) -> None:
    select = tgas_with_2mass(**job.settings["tables"])
    download_query(select, job.settings["tap"], job.output)
