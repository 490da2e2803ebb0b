"""Cut a sky into regions, by the number of stars in each cell."""

from _log import start_log

from firstrung.denoise.sky.partition import plan_regions

if __name__ == "__main__":
    start_log(snakemake)
    counts = dict(zip(snakemake.input.parts, snakemake.input.counts, strict=True))
    most_rows = snakemake.params.settings["region_stars"]
    plan_regions(counts, snakemake.params.tables, most_rows).save(snakemake.output.plan)
