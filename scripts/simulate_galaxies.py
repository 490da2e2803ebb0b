"""Mock galaxies with known truth, each with its artificial stars."""

import numpy as np
from _log import start_log

from firstrung.simulate.galaxy import Camera, draw_artificial_stars, draw_galaxy
from firstrung.tables.write import write_table

ARTIFICIAL_STARS = 100_000


if __name__ == "__main__":
    start_log(snakemake)
    for number, mock in enumerate(snakemake.params.mocks):
        rng = np.random.default_rng([snakemake.params.settings["seed"], number])
        truth = {name: mock[name] for name in ("tip", "alpha", "beta", "gamma")}
        camera = Camera(mock["limit"])
        stars = draw_galaxy(mock["stars"], truth, camera, rng)
        write_table(stars, snakemake.output.stars[number])
        trials = draw_artificial_stars(ARTIFICIAL_STARS, truth["tip"], camera, rng)
        write_table(trials, snakemake.output.artificial[number])
