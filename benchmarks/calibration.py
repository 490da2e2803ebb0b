"""How well the calibration does on mocks and on the real giants.

python benchmarks/calibration.py mocks 300
python benchmarks/calibration.py real
"""

import math
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import firstrung
from firstrung.archives.datasets import LI2023_GIANTS, fetch_dataset
from firstrung.branch.typical import MEAN_EXTINCTION
from firstrung.numerics.threads import thread_map
from firstrung.sample.masks import masked
from firstrung.sample.residual import TYPICAL_RESIDUAL
from firstrung.sample.selection import LI2023
from firstrung.tip.calibration.posterior import joint_prior

GALAXIES_SHAPE = {"alpha": 0.3, "beta": 0.7, "gamma": 0.3}


def one_mock(seed: int) -> dict[str, float]:
    """Its shape, offset and zero points are drawn from their priors, as they may be."""
    rng, priors = np.random.default_rng(seed), firstrung.Priors()
    prior = joint_prior(priors)
    drawn = rng.multivariate_normal(prior.mean, prior.covariance)
    truth = dict(zip(prior.names, drawn, strict=True)) | {"error_scale": 1.5}
    errors = priors.zero_point.error, priors.extinction_scale.error * MEAN_EXTINCTION
    truth["tip"] = rng.normal(-4.0, math.hypot(*errors))
    stars = firstrung.simulate_populations(truth=truth, seed=rng)
    try:
        result = firstrung.calibrate(stars, subsamples=False)
    except firstrung.FirstrungError as error:
        print(f"mock {seed}: {error}", file=sys.stderr)
        return {"miss": math.nan}
    lower, upper = result.interval or (math.nan, math.nan)
    row = {"miss": result.tip + 4, "error": result.total, "covers": lower < -4 < upper}
    print(seed, *(f"{value:.4f}" for value in row.values()), file=sys.stderr)
    return row


def on_mocks(count: int) -> None:
    mocks = pd.DataFrame(thread_map(one_mock, range(count))).dropna()
    miss, covered = mocks["miss"], mocks["covers"].astype(float)
    print(
        f"{len(mocks)} of {count} mocks gave a tip: bias {miss.mean():+.4f} ± "
        f"{miss.sem():.4f}, scatter {miss.std():.3f}, median error "
        f"{mocks['error'].median():.3f}, coverage {covered.mean():.1%} ± "
        f"{covered.sem():.1%}"
    )


def on_real_giants() -> None:
    table = fetch_dataset(LI2023_GIANTS)
    giants = firstrung.load_giants(table, LI2023.mag_range, model="populations")
    for name, fixed in (("the galaxies' shape", GALAXIES_SHAPE), ("any shape", {})):
        fit = firstrung.fit_giants(giants, fixed=fixed, intervals=[])
        free = firstrung.fit_giants(giants, fixed=fixed, fit_offset=True, intervals=[])
        offset = free["parallax_offset"]
        print(
            f"{name}: tip {fit['tip'].value:.3f}, ln L {fit.log_likelihood:.1f}, free "
            f"offset {1000 * offset.value:+.1f} ± {1000 * (offset.error or 0):.1f} µas"
        )
    stars = giants.stars
    field = stars[~masked("globular_clusters", stars["ra"], stars["dec"])]
    for sample in (giants, replace(giants, stars=field)):
        result = firstrung.calibrate(
            sample, parallax_offset=TYPICAL_RESIDUAL, subsamples=False
        )
        print(f"{len(sample):,} stars: tip {result.tip:.3f} ± {result.total:.3f}")
        goodness = firstrung.goodness_of_fit(sample, result.fit, mocks=400)
        print("; ".join(f"{name} {p:.3f}" for name, p in goodness.p_values.items()))


if __name__ == "__main__":
    if sys.argv[1:2] == ["mocks"]:
        on_mocks(int(sys.argv[2]))
    else:
        on_real_giants()
