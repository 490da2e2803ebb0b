"""Put a checked copy of a published file among the results."""

import shutil

from _job import Job

from firstrung.archives.datasets import DATASETS, fetch_dataset
from firstrung.archives.provenance import date_written, write_provenance
from firstrung.files import replacing


def main(job: Job) -> None:
    name = job.wildcards["dataset"]
    original = fetch_dataset(name)
    # A copy, so that later damage to the data folder cannot slip past the checksum.
    with replacing(job.output["file"]) as scratch:
        shutil.copyfile(original, scratch)
    write_provenance(
        job.output["file"],
        job.output["provenance"],
        endpoint=DATASETS[name].url,
        date=date_written(original),
        credit=DATASETS[name].credit,
    )
