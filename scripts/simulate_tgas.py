"""Simulate the raw TGAS × 2MASS table and its dust map."""

from _job import Job

from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.tgas import iter_tgas
from firstrung.tables.write import write_chunks


def main(job: Job) -> None:
    seed = job.settings["seed"]
    write_chunks(iter_tgas(job.settings["simulated_stars"], seed), job.output["stars"])
    write_bayestar(job.output["map"], seed)
