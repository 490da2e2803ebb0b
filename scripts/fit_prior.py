"""Deconvolve a catalogue's colour-magnitude diagram, or check a stored prior for it."""

from _log import start_log

from firstrung.denoise.options import Options
from firstrung.denoise.prior.compatibility import check_photometry
from firstrung.denoise.prior.stored import write_prior
from firstrung.denoise.prior.subsample import Subsample
from firstrung.denoise.prior.training import fit_prior
from firstrung.denoise.recipe import MOST_TRAINING_STARS, fit_settings, stored_prior
from firstrung.denoise.shards import read_shard

if __name__ == "__main__":
    start_log(snakemake)
    given = {
        "seed": snakemake.params.settings["seed"],
        "prior": snakemake.input.prior or None,
    }
    options = Options(**snakemake.params.options, **given)
    sample = Subsample(MOST_TRAINING_STARS, options.seed)
    for chunk in read_shard(snakemake.input.stars):
        sample.add(chunk)
    stars, stored = sample.table(), stored_prior(options)
    if stored:
        check_photometry(stars, stored, dust_map=False, vouched=options.same_bands)
    prior = stored or fit_prior(stars, **fit_settings(stars, options))
    write_prior(prior, snakemake.output.prior)
