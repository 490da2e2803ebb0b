"""Solve for each star's reddening and for the prior together."""

from pathlib import Path

from _log import start_log

from firstrung.denoise.dust import solve_dust
from firstrung.denoise.learning import stored_prior
from firstrung.denoise.prior.stored import write_prior
from firstrung.denoise.reading import prepared
from firstrung.denoise.settings import Dust, Options
from firstrung.tables.read import read_table
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    files = {"prior": snakemake.input.prior or None, "dust_map": snakemake.input.map}
    options = Options(**snakemake.params.options, **files)
    stored, dust = stored_prior(options), Dust(**snakemake.params.settings["dust"])
    stars = prepared(read_table(snakemake.input.stars), options, stored)
    # It is no output of the rule, as Snakemake would delete it before a second try.
    checkpoint = Path(snakemake.output.prior).with_name("dust_checkpoint.npz")
    solution = solve_dust(stars, options, stored, dust, checkpoint)
    write_table(solution.stars, snakemake.output.stars)
    write_table(solution.rounds, snakemake.output.rounds)
    write_prior(solution.prior, snakemake.output.prior)
    checkpoint.unlink()
