"""Solve for each star's reddening and for the prior together."""

from pathlib import Path

from _job import Job

from firstrung.denoise.dust import iterate_dust
from firstrung.denoise.posterior import POSITIVE
from firstrung.denoise.prior import read_prior, write_prior
from firstrung.denoise.recipe import fit_arguments
from firstrung.tables.read import read_table
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    stars = read_table(job.input["stars"])
    # It is no output of the rule, as Snakemake would delete it before a second try.
    checkpoint = Path(job.output["prior"]).with_name("dust_checkpoint.npz")
    solution = iterate_dust(
        stars,
        job.input["map"],
        extinction=job.settings["extinction"],
        prior=read_prior(job.input["prior"]) if job.input["prior"] else None,
        window=job.settings["window"] or POSITIVE,
        checkpoint=checkpoint,
        seed=job.settings["seed"],
        **job.settings["dust"],
        **fit_arguments(stars, job.settings["options"]),
    )
    write_table(solution.stars, job.output["stars"])
    write_table(solution.rounds, job.output["rounds"])
    write_prior(solution.prior, job.output["prior"])
    checkpoint.unlink()
