"""Every star's posterior on the paper's grid of 1,000 parallaxes."""

from _log import start_log

from firstrung.denoise.dereddening import dereddened
from firstrung.denoise.posterior.pdf_file import write_pdfs
from firstrung.denoise.posterior.summaries import window_of
from firstrung.denoise.prior.stored import read_prior
from firstrung.denoise.reading import prepared
from firstrung.denoise.settings import Options
from firstrung.denoise.shards import read_shard

if __name__ == "__main__":
    start_log(snakemake)
    prior = read_prior(snakemake.input.prior)
    options = Options(**snakemake.params.options)
    chunks = (
        dereddened(prepared(stars, options, prior))
        for stars in read_shard(snakemake.input.stars)
    )
    write_pdfs(chunks, prior, snakemake.output.pdfs, window=window_of(options.paper))
