"""Fit a catalogue's prior, or check a stored one on it."""

from _log import start_log

from firstrung.denoise.learning import prior_for, stored_prior, training_sample
from firstrung.denoise.prior.stored import write_prior
from firstrung.denoise.reading import prepared
from firstrung.denoise.settings import Options
from firstrung.denoise.shards import read_shard

if __name__ == "__main__":
    start_log(snakemake)
    options = Options(**snakemake.params.options, prior=snakemake.input.prior or None)
    stored = stored_prior(options)
    sample = training_sample(read_shard(snakemake.input.stars), options)
    prior = prior_for(prepared(sample, options, stored), options, stored)
    write_prior(prior, snakemake.output.prior)
