"""Put the regions together as one catalogue."""

from pathlib import Path

from _log import start_log

from firstrung.denoise.sky.catalogue import gather_regions
from firstrung.denoise.sky.plan import Plan
from firstrung.report.denoise_lines import describe_sky

if __name__ == "__main__":
    start_log(snakemake)
    folders = {Path(file).parent for file in snakemake.input.regions}
    plan, out = Plan.load(snakemake.input.plan), snakemake.output.catalogue
    index = gather_regions(plan, {folder.name: folder for folder in folders}, out)
    print(describe_sky(index, out))
