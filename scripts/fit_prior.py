"""Deconvolve a catalogue's colour-magnitude diagram."""

from _job import Job

from firstrung.denoise.prior import write_prior
from firstrung.denoise.recipe import fit_arguments
from firstrung.denoise.training import fit_prior
from firstrung.tables.read import read_table


def main(job: Job) -> None:
    stars = read_table(job.input["stars"])
    arguments = fit_arguments(stars, job.settings["options"])
    prior = fit_prior(stars, seed=job.settings["seed"], **arguments)
    write_prior(prior, job.output["prior"])
