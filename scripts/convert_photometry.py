"""Turn APASS or synthetic magnitudes into I and V−I."""

from _job import Job

from firstrung.archives.adql import SYNTHETIC_COLUMNS
from firstrung.archives.apass import standard_apass
from firstrung.sample.photometry import from_apass, from_synthetic
from firstrung.tables.read import read_stars, read_table
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    path = job.input["magnitudes"]
    if job.settings["photometry"] == "synthetic":
        rows = read_stars(path, ["source_id", *SYNTHETIC_COLUMNS])
        photometry = from_synthetic(rows, error_floor=job.settings["error_floor"])
    else:
        stars = read_stars(path, ["source_id"], ["angdist"])
        photometry = from_apass(stars.join(standard_apass(read_table(path), path)))
    write_table(photometry, job.output["table"])
