"""The posteriors of one shard of a catalogue."""

import pandas as pd
from _log import start_log

from firstrung.denoise.dereddening import dereddened, flag_unmapped
from firstrung.denoise.posterior.summaries import summarise_posteriors, window_of
from firstrung.denoise.prior.stored import read_prior
from firstrung.denoise.reading import prepared
from firstrung.denoise.settings import Options
from firstrung.denoise.shards import read_shard
from firstrung.tables.write import write_chunks

if __name__ == "__main__":
    start_log(snakemake)
    prior = read_prior(snakemake.input.prior)
    options = Options(**snakemake.params.options)

    def denoised(stars: pd.DataFrame) -> pd.DataFrame:
        stars = prepared(stars, options, prior)
        results = summarise_posteriors(
            dereddened(stars), prior, window=window_of(options.paper)
        )
        table = stars.assign(**flag_unmapped(results, stars))
        table.attrs["units"] = stars.attrs.get("units", {}) | results.attrs["units"]
        if prior.simulated:
            table.attrs["simulated"] = True
        return table

    index, count = int(snakemake.wildcards.shard) - 1, int(snakemake.wildcards.shards)
    chunks = read_shard(snakemake.input.stars, index, count)
    write_chunks(map(denoised, chunks), snakemake.output.shard)
