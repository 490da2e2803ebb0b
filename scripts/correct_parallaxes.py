"""Apply the Lindegren zero point and Eq. 1."""

from _job import Job

from firstrung.sample.zero_point import OPTIONAL, REQUIRED, correct_parallaxes
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    gaia = read_stars(job.input["gaia"], REQUIRED, OPTIONAL)
    corrected = correct_parallaxes(gaia, residual=job.settings["residual_offset"])
    write_table(corrected, job.output["table"])
