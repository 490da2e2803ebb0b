"""Mock galaxies with known truth, each with its artificial stars."""

import numpy as np
from _job import Job

from firstrung.simulate.galaxy import Camera, draw_artificial_stars, draw_galaxy
from firstrung.tables.write import write_table

ARTIFICIAL_STARS = 100_000


def main(job: Job) -> None:
    for number, mock in enumerate(job.settings["mocks"]):
        rng = np.random.default_rng([job.settings["seed"], number])
        truth = {name: mock[name] for name in ("tip", "alpha", "beta", "gamma")}
        camera = Camera(mock["limit"])
        stars = draw_galaxy(mock["stars"], truth, camera, rng)
        write_table(stars, job.output["stars"][number])
        trials = draw_artificial_stars(ARTIFICIAL_STARS, truth["tip"], camera, rng)
        write_table(trials, job.output["artificial"][number])
