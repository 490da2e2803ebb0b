"""Fit one region's prior, and de-noise its stars."""

from pathlib import Path

from _log import start_log

from firstrung.denoise.settings import Options
from firstrung.denoise.sky.plan import Plan
from firstrung.denoise.sky.region import denoise_region

if __name__ == "__main__":
    start_log(snakemake)
    region = Plan.load(snakemake.input.plan).regions[snakemake.wildcards.region]
    folder = Path(snakemake.output.stars).parent
    denoise_region(region, folder, Options(**snakemake.params.options))
