"""Solve for each star's reddening and for the prior together."""

from pathlib import Path

from _log import start_log

from firstrung.denoise.dust import iterate_dust
from firstrung.denoise.options import Options
from firstrung.denoise.prior.compatibility import check_photometry
from firstrung.denoise.prior.stored import write_prior
from firstrung.denoise.recipe import fit_settings, stored_prior
from firstrung.tables.read import read_table
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    given = {"seed": settings["seed"], "prior": snakemake.input.prior or None}
    options = Options(**snakemake.params.options, **given)
    stars, stored = read_table(snakemake.input.stars), stored_prior(options)
    if stored:
        check_photometry(stars, stored, dust_map=True, vouched=options.same_bands)
    # It is no output of the rule, as Snakemake would delete it before a second try.
    checkpoint = Path(snakemake.output.prior).with_name("dust_checkpoint.npz")
    solution = iterate_dust(
        stars,
        snakemake.input.map,
        damped=not options.paper,
        extinction=snakemake.params.extinction,
        prior=stored,
        window=options.window,
        checkpoint=checkpoint,
        **settings["dust"],
        **({} if stored else fit_settings(stars, options)),
    )
    write_table(solution.stars, snakemake.output.stars)
    write_table(solution.rounds, snakemake.output.rounds)
    write_prior(solution.prior, snakemake.output.prior)
    checkpoint.unlink()
