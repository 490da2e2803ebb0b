"""Put a checked copy of a published file among the results."""

import shutil

from _log import start_log

from firstrung.archives.datasets import DATASETS, fetch_dataset
from firstrung.archives.provenance import date_written, write_provenance
from firstrung.files import replacing

if __name__ == "__main__":
    start_log(snakemake)
    name = snakemake.wildcards.dataset
    original = fetch_dataset(name)
    # A copy, so that later damage to the data folder cannot slip past the checksum.
    with replacing(snakemake.output.file) as scratch:
        shutil.copyfile(original, scratch)
    write_provenance(
        snakemake.output.file,
        snakemake.output.provenance,
        endpoint=DATASETS[name].url,
        date=date_written(original),
        credit=DATASETS[name].credit,
    )
