"""Read each star's reddening, and its error, from the SFD map."""

from _job import Job

from firstrung.sample.sfd import look_up
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    stars = read_stars(job.input["gaia"], ["source_id", "ra", "dec"])
    value, error = look_up(stars["ra"], stars["dec"], job.input["maps"])
    table = stars[["source_id"]].assign(reddening=value, reddening_error=error)
    write_table(table, job.output["table"])
