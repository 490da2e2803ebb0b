"""Solve for each star's reddening and for the prior together."""

from pathlib import Path

from _job import Job

from firstrung.denoise.dust import iterate_dust
from firstrung.denoise.options import Options
from firstrung.denoise.prior.compatibility import check_photometry
from firstrung.denoise.prior.stored import write_prior
from firstrung.denoise.recipe import fit_settings, stored_prior
from firstrung.tables.read import read_table
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    given = {"seed": job.settings["seed"], "prior": job.input["prior"] or None}
    options = Options(**job.settings["options"], **given)
    stars, stored = read_table(job.input["stars"]), stored_prior(options)
    if stored:
        check_photometry(stars, stored, dust_map=True, vouched=options.same_bands)
    # It is no output of the rule, as Snakemake would delete it before a second try.
    checkpoint = Path(job.output["prior"]).with_name("dust_checkpoint.npz")
    solution = iterate_dust(
        stars,
        job.input["map"],
        damped=not options.paper,
        extinction=job.settings["extinction"],
        prior=stored,
        window=options.window,
        checkpoint=checkpoint,
        **job.settings["dust"],
        **({} if stored else fit_settings(stars, options)),
    )
    write_table(solution.stars, job.output["stars"])
    write_table(solution.rounds, job.output["rounds"])
    write_prior(solution.prior, job.output["prior"])
    checkpoint.unlink()
