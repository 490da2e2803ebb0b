"""Put the Hipparcos 2 catalogue under the standard names."""

from _job import Job

from firstrung.archives.hipparcos import read_hipparcos
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    write_table(read_hipparcos(job.input["catalogue"]), job.output["stars"])
