"""Read each star's reddening, and its error, from the SFD map."""

from _job import Job

from firstrung.sample.sfd import reddening_table
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    stars = read_stars(job.input["gaia"], ["source_id", "ra", "dec"])
    write_table(reddening_table(stars, job.input["maps"]), job.output["table"])
