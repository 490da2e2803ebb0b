"""Every star's posterior on the paper's grid of 1,000 parallaxes."""

from _log import start_log

from firstrung.denoise.dereddening import dereddened
from firstrung.denoise.options import Options
from firstrung.denoise.posterior.pdf_file import write_pdfs
from firstrung.denoise.prior.stored import read_prior
from firstrung.denoise.shards import read_shard

if __name__ == "__main__":
    start_log(snakemake)
    write_pdfs(
        map(dereddened, read_shard(snakemake.input.stars)),
        read_prior(snakemake.input.prior),
        snakemake.output.pdfs,
        window=Options(paper=snakemake.params.paper).window,
    )
