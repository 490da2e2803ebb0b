"""The galaxy fit: its likelihood beside direct quadrature, whole fits, the command."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import Timing, best_of, markdown, time_command

from firstrung.simulate.galaxy import (
    Camera,
    Population,
    draw_artificial_stars,
    draw_field,
    draw_galaxy,
)
from firstrung.tables.write import write_table
from firstrung.tip.galaxy.fit import fit_galaxy
from firstrung.tip.galaxy.frame import frame_around
from firstrung.tip.galaxy.stars import prepare_photometry

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from galaxy_quadrature import direct_log_likelihood

TRUTH = {"tip": 25.2, "alpha": 0.3, "beta": 0.7, "gamma": 0.3}
CAMERA = Camera(27.0)


def measure() -> list[Timing]:
    rng = np.random.default_rng(7)
    stars = draw_galaxy(20_000, TRUTH, CAMERA, rng)
    photometry = prepare_photometry(stars)
    frame = frame_around(photometry, TRUTH["tip"], 1.0)
    arguments = frame.mag[:50], frame.window, photometry.response, TRUTH
    direct = (
        best_of(partial(direct_log_likelihood, *arguments), 1) / 50 * len(frame.mag)
    )
    seconds = best_of(partial(frame.likelihood, TRUTH), 200)
    case = f"value and gradient, {len(frame.mag):,} stars"
    timings = [
        Timing(
            "Paper's likelihood", case, seconds, direct / seconds, "direct quadrature"
        )
    ]

    trials = draw_artificial_stars(100_000, TRUTH["tip"], CAMERA, rng)
    for case, table, options in [
        ("2,000 stars", stars[:2000], {}),
        ("20,000 stars", stars, {}),
        ("2,000,000 stars", draw_galaxy(2_000_000, TRUTH, CAMERA, rng), {}),
        (
            "20,000 stars and 100,000 artificial ones",
            stars,
            {"artificial_stars": trials},
        ),
        ("20,000 stars, 10 resamplings", stars, {"bootstrap": 10}),
        ("a sparse halo", draw_field(200, Population(25), CAMERA, rng), {}),
        ("20,000 stars, the paper's fit", stars, {"model": "paper"}),
    ]:
        seconds = best_of(partial(fit_galaxy, table, **options), 2)
        timings.append(Timing("Galaxy fit", case, seconds))

    with tempfile.TemporaryDirectory() as folder:
        write_table(stars, path := Path(folder, "stars.csv"))
        libraries = "import pandas, pyarrow.csv, scipy.optimize"
        imports = min(
            time_command([sys.executable, "-c", libraries])[0] for _ in range(3)
        )
        command = [Path(sys.executable).with_name("firstrung"), "galaxy", path]
        seconds, peak = min(time_command(command) for _ in range(3))
    ratio, against = seconds / imports, "the time to import its libraries"
    timings.append(
        Timing(
            "`firstrung galaxy`", "20,000 stars", seconds, ratio, against, peak_mb=peak
        )
    )
    return timings


if __name__ == "__main__":
    print(markdown(measure()))
