"""The whole config, defaults included, and the checksum of each file that it names."""

from _log import start_log

from firstrung.files import write_json

if __name__ == "__main__":
    start_log(snakemake)
    write_json(snakemake.params.record, snakemake.output.record)
