"""Match the Gaia stars with an APASS catalogue on disk."""

from _job import Job

from firstrung.archives.apass import standard_apass
from firstrung.sample.crossmatch import crossmatch
from firstrung.tables.read import read_stars, read_table
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    match, path = job.settings["match"], job.input["apass"]
    matches = crossmatch(
        read_stars(job.input["gaia"], ["source_id", "ra", "dec", "pmra", "pmdec"]),
        standard_apass(read_table(path), path, "raj2000", "dej2000"),
        radius=match["radius"],
        years=match["apass_epoch"] - match["gaia_epoch"],
    )
    write_table(matches, job.output["table"])
