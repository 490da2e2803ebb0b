"""Fit each density law, and keep the best."""

from _job import Job

from firstrung.fitting.result import Fit
from firstrung.tip.calibration.models import (
    best_density,
    compare_densities,
    shape_prior,
)
from firstrung.tip.field.giants import load_giants


def main(job: Job) -> None:
    galaxies = [Fit.load(path) for path in job.input["shapes"]]
    optional = job.settings["shape_prior"] == "auto"
    if optional and len(galaxies) < 2:  # One galaxy shows no scatter.
        galaxies = []
    offset = job.settings["parallax_offset"]
    fits = compare_densities(
        load_giants(job.input["giants"]),
        job.settings["densities"],
        fixed={"parallax_offset": offset} if offset else {},
        prior=shape_prior(galaxies) if galaxies else None,
        test_prior=optional,
    )
    for fit, path in zip(fits.values(), job.output["laws"], strict=True):
        print(fit.details["density"], fit, sep="\n")
        fit.save(path)
    best_density(fits).save(job.output["best"])
