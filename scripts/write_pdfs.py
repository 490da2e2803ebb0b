"""Every star's posterior on the paper's grid of 1,000 parallaxes."""

from _job import Job

from firstrung.denoise.dust.dereddening import dereddened
from firstrung.denoise.options import Options
from firstrung.denoise.posterior.pdf_file import write_pdfs
from firstrung.denoise.prior.stored import read_prior
from firstrung.denoise.shards import read_shard


def main(job: Job) -> None:
    write_pdfs(
        map(dereddened, read_shard(job.input["stars"])),
        read_prior(job.input["prior"]),
        job.output["pdfs"],
        window=Options(paper=job.settings["paper"]).window,
    )
