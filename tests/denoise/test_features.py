import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from numpy.testing import assert_allclose

from firstrung.denoise.prior.diagram.features import ErrorModel, Features, observe
from firstrung.denoise.prior.motion import KM_S, kinematic_parallax

ERRORS = {"J": 0.03, "H": 0.02, "Ks": 0.05}


@pytest.mark.parametrize(
    ("mag", "colours"),
    [
        ("J", ["J-Ks"]),
        ("Ks", ["J-Ks"]),
        ("H", ["J-Ks"]),
        ("J", ["J-Ks", "J-H"]),
        ("J", ["J-H", "H-Ks"]),
        ("J", ["H-Ks", "J-H"]),
    ],
)
def test_noise_is_the_scatter_of_repeated_observations(mag, colours):
    generator = np.random.default_rng(0)
    bands = {
        name: generator.normal(9, error, 100_000) for name, error in ERRORS.items()
    }
    stars = {"parallax": generator.normal(5, 0.06, 100_000), "parallax_error": 0.04}
    stars |= {"mag": bands[mag], "mag_error": ERRORS[mag]}
    names = dict(zip(["colour", "colour_2"], colours, strict=False))
    for name, colour in names.items():
        blue, red = colour.split("-")
        stars[name] = bands[blue] - bands[red]
        stars[f"{name}_error"] = np.hypot(ERRORS[blue], ERRORS[red])
    features = Features(
        {"mag": mag, **names}, tuple(names), context=True, positions=False
    )
    errors = ErrorModel(scale=1.2, floor=0.036)  # 0.06 in all.
    seen = observe(pd.DataFrame(stars), features, errors)
    scale = np.outer(*[seen.values.std(axis=0)] * 2)
    assert_allclose(
        seen.total_noise.mean(axis=0) / scale, np.cov(seen.values.T) / scale, atol=0.015
    )


def test_the_papers_noise_is_diagonal():
    star = {
        "parallax": 2,
        "parallax_error": 0.3,
        "mag": 10,
        "mag_error": 0.1,
        "colour": 1,
    }
    stars = pd.DataFrame([star | {"colour_error": 0.2}])
    features = Features({"mag": "J", "colour": "J-Ks"})
    seen = observe(stars, features, ErrorModel(photometric=False))
    assert_allclose(seen.values, [[1, 200]])
    assert_allclose(seen.total_noise, [np.diag([0.2**2, 30**2])])


@pytest.mark.parametrize("seed", range(4))
def test_kinematic_parallax_maximises_the_likelihood_of_the_motion(seed):
    generator = np.random.default_rng(seed)
    ra, dec, *motion = generator.uniform([0, -90, -50, -50], [360, 90, 50, 50])[:, None]
    moving = {"pm_ra_cosdec": [1, 0] * u.mas / u.yr, "pm_dec": [0, 1] * u.mas / u.yr}
    moving |= {"distance": 1 * u.kpc, "radial_velocity": [0, 0] * u.km / u.s}
    place = SkyCoord(ra.repeat(2) * u.deg, dec.repeat(2) * u.deg, **moving)
    axes = place.galactic.velocity.d_xyz.to_value("km/s").T / KM_S
    covariance = axes @ np.diag([30, 20, 15]) ** 2 @ axes.T
    parallaxes = np.geomspace(0.1, 100, 20_000)
    offsets = KM_S * np.ravel(motion) / parallaxes[:, None] + axes @ [11.1, 18, 7.25]
    chi_square = np.vecdot(offsets, offsets @ np.linalg.inv(covariance))
    best = parallaxes[np.argmin(chi_square / 2 + 2 * np.log(parallaxes))]
    assert kinematic_parallax(*motion, (ra, dec)) == pytest.approx(best, rel=1e-3)
