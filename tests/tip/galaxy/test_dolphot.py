"""DOLPHOT's output and artificial stars, and the cuts and masks."""

import numpy as np
import pandas as pd
import pytest

from firstrung.errors import InputError
from firstrung.simulate.galaxy import Camera, Population, draw_field
from firstrung.tip.galaxy.fit import fit_galaxy
from firstrung.tip.galaxy.stars import prepare_photometry

RNG = np.random.default_rng(0)
CAMERA = Camera(27.0, bias=0.1)
STARS = draw_field(800, Population(25), CAMERA, RNG)
OBJECT = [
    *("Extension (zero for base image)", "Chip (for three-dimensional FITS image)"),
    *(
        f"Object {axis} position on reference image (or first image, if no reference)"
        for axis in "XY"
    ),
    *("Chi for fit", "Signal-to-noise", "Object sharpness", "Crowding"),
    "Object type (1=bright star, 2=faint, 3=elongated, 4=hot pixel, 5=extended)",
]
PER_BAND = [
    "Instrumental VEGAMAG magnitude",
    "Magnitude uncertainty",
    "Sharpness",
    "Crowding",
    "Photometry quality flag",
]
SUBJECTS = [
    "ACS_F606W",
    "ACS_F814W",
    "a.chip1 (ACS_F814W, 900.0 sec)",
    "b.chip1 (ACS_F606W, 700.0 sec)",
]


def output(stars, kind=1, sharpness=0.0, crowding=0.0, flag=0):
    stars = stars.fillna({"F606W": 99.999, "F814W": 99.999}).fillna(9.999)
    columns = [1, 1, *RNG.uniform(0, 4000, (2, len(stars))), 1, 9, 0, 0, kind]
    for band in ("F606W", "F814W"):
        columns += [stars[band], stars[f"{band}_err"], sharpness, crowding, flag]
    return np.column_stack(np.broadcast_arrays(*columns, *[0] * 10))


@pytest.fixture(scope="module")
def phot(tmp_path_factory):
    path = tmp_path_factory.mktemp("dolphot") / "field.phot"
    junk = STARS[:300] - [1, 0, 1, 0]
    faults = [{"kind": 4}, {"sharpness": -0.5}, {"crowding": 1.0}, {"flag": 8}]
    np.savetxt(
        path,
        np.vstack([output(STARS), *(output(junk, **fault) for fault in faults)]),
        "%.4f",
    )
    lines = OBJECT + [
        f"{quantity}, {subject}" for subject in SUBJECTS for quantity in PER_BAND
    ]
    path.with_suffix(".phot.columns").write_text(
        "".join(f"{n}. {line}\n" for n, line in enumerate(lines, 1))
    )
    return path


def test_blemishes_are_cut_by_default(phot):
    stars = prepare_photometry(phot)
    assert stars.bands["colour"] == "F606W-F814W"
    assert stars.mag == pytest.approx(STARS["F814W"].to_numpy(), abs=1e-4)
    assert len(prepare_photometry(phot, max_crowding=2).mag) == len(STARS) + 300
    sharp = (STARS.filter(like="_err") < 0.1086).all(axis=1).sum()
    assert len(prepare_photometry(phot, min_snr=10).mag) == pytest.approx(sharp, abs=5)


def test_artificial_stars_give_the_loss_in_both_bands_and_the_bias(phot):
    red = RNG.uniform(23, 28.5, 12_000)
    blue, deeper = red + RNG.uniform(0, 2.5, len(red)), CAMERA.replace(limit=27.8)
    seen = pd.DataFrame(
        {"F606W": deeper.observe(blue, RNG), "F814W": CAMERA.observe(red, RNG)}
    )
    seen = seen.assign(F606W_err=0.1, F814W_err=0.1)
    put_in = np.column_stack(np.broadcast_arrays(1, 1, 50, 50, 0, red, 0, blue))
    np.savetxt(
        fakes := phot.with_suffix(".fake"), np.hstack([put_in, output(seen)]), "%.3f"
    )
    stars = prepare_photometry(phot, fakes)
    assert np.ravel(stars.losses) == pytest.approx([27.0, 0.2, 27.8, 0.2], abs=0.05)
    assert stars.response.at(26.0)[1] == pytest.approx(0.04, abs=0.01)
    assert fit_galaxy(phot, artificial_stars=fakes)["tip"].value == pytest.approx(
        25, abs=0.06
    )
    with pytest.raises(InputError, match=r"has 29 columns.*artificial stars have 37"):
        prepare_photometry(phot, phot)


def test_output_without_its_columns_is_named(phot, tmp_path):
    (alone := tmp_path / "alone.phot").write_bytes(phot.read_bytes())
    with pytest.raises(InputError, match=r"keep .*alone.phot.columns beside it"):
        prepare_photometry(alone)


def test_masks():
    x, y = RNG.uniform(-100, 100, (2, len(STARS)))
    stars = STARS.assign(x=x, y=y, ra=10 - x / 30, dec=60 + y / 60 / 1)
    along = np.hypot((y - x) / 2**0.5, (y + x) / 2**0.5 / 0.5)
    ellipse = {"radius": 40, "axis_ratio": 0.5, "angle": 45}
    pixels = prepare_photometry(
        stars, mask={"centre": (0, 0), "unit": "pixel", **ellipse}
    ).used
    sky = prepare_photometry(stars, mask={"centre": (10, 60), **ellipse}).used
    assert (pixels == (along > 40)).all() and (sky == pixels).mean() > 0.995

    arm = stars[:500].assign(
        F606W=stars["F814W"], x=RNG.normal(50, 5, 500), y=RNG.normal(0, 5, 500)
    )
    used = prepare_photometry(pd.concat([stars, arm]), mask_young=0.1).used[
        : len(stars)
    ]
    away = np.hypot(x - 50, y)
    assert not used[away < 12].any() and used[away > 30].all()
    with pytest.raises(InputError, match="no column for sharpness"):
        prepare_photometry(stars, max_sharpness=0.1)
