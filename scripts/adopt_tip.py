"""The midpoint and half-range of the fits."""

from _job import Job

from firstrung.fitting.result import load_fits
from firstrung.tip.adopt import adopt_tip


def main(job: Job) -> None:
    adopt_tip(load_fits(job.input["fits"])).save(job.output["adopted"])
