"""Join the shards in order, and measure the gain in precision."""

from _log import start_log

from firstrung.denoise.shards import read_shard
from firstrung.report.comparisons.denoise import compare_precision
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_chunks

if __name__ == "__main__":
    start_log(snakemake)
    name, path = snakemake.wildcards.catalogue, snakemake.output.posteriors
    chunks = (chunk for shard in snakemake.input.shards for chunk in read_shard(shard))
    write_chunks(chunks, path)
    columns = ["parallax", "parallax_error", "parallax_mean", "parallax_std"]
    stars = read_stars(path, columns, ["zero_point"])
    rows = compare_precision(stars, name, published=name == "tgas")
    write_comparisons(rows, snakemake.output.comparisons)
