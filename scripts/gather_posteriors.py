"""Join the shards in order, and measure the gain in precision."""

from _job import Job

from firstrung.denoise.shards import read_shard
from firstrung.report.comparisons.denoise import compare_precision
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_chunks


def main(job: Job) -> None:
    name, path = job.wildcards["catalogue"], job.output["posteriors"]
    chunks = (chunk for shard in job.input["shards"] for chunk in read_shard(shard))
    write_chunks(chunks, path)
    columns = ["parallax", "parallax_error", "parallax_mean", "parallax_std"]
    rows = compare_precision(read_stars(path, columns), name, published=name == "tgas")
    write_comparisons(rows, job.output["comparisons"])
