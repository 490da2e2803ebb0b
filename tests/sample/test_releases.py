"""One sky in the layouts of EDR3 and of DR4 must give one sample."""

import numpy as np
import pandas as pd
import pytest
from loopback import Archives
from numpy.testing import assert_allclose
from workflows import snakemake

from firstrung import Calibration, InputError, Priors, read_table, write_table
from firstrung.archives.criteria import Match
from firstrung.archives.settings import Tap
from firstrung.archives.tap import TapClient
from firstrung.config.giants import Giants
from firstrung.numerics.sphere import angles, moved
from firstrung.releases import BIAS, DR3, DR4
from firstrung.sample.chain import build_sample
from firstrung.sample.crossmatch import crossmatch
from firstrung.sample.zero_point import correct_parallaxes
from firstrung.simulate.catalogues import simulate_catalogues


def as_dr4(gaia):
    """It keeps the inputs of Lindegren's zero point, but has quite another one."""
    bias = 0.03 + 0.02 * np.sin(gaia["ra"])
    ra, dec = angles(moved(gaia["ra"], gaia["dec"], gaia["pmra"], gaia["pmdec"], 1.5))
    return gaia.rename(
        columns={"astrometric_params_solved": "astrometric_params"}
    ).assign(
        ra=ra,
        dec=dec,
        parallax=correct_parallaxes(gaia)["parallax"] + bias,
        **{BIAS: bias},
    )


@pytest.fixture(scope="module")
def sky():
    return simulate_catalogues(200, seed=2)


@pytest.fixture(scope="module")
def dr4(sky):
    return as_dr4(sky.gaia)


@pytest.mark.parametrize("residual", [True, False])
def test_dr4_has_its_bias_subtracted_and_nothing_else(dr4, residual):
    stars = dr4.assign(**{BIAS: 1000 * dr4[BIAS].mask(dr4.index == 0)})
    stars.attrs["units"] = {BIAS: "uas"}
    found = correct_parallaxes(stars, residual=residual)
    assert_allclose(found["parallax"], [np.nan, *(dr4["parallax"] - dr4[BIAS])[1:]])
    assert found["parallax_error"].equals(dr4["parallax_error"].astype(float))
    assert (found.attrs["release"], found.attrs["zero_point"]) == ("dr4", BIAS)


def test_both_layouts_give_the_same_giants(sky, dr4, maps):
    ours, theirs = (build_sample(x, sky.apass, maps)[0] for x in (dr4, sky.gaia))
    assert ours["source_id"].equals(theirs["source_id"])
    assert_allclose(ours["parallax"], theirs["parallax"])
    assert (ours.attrs["release"], theirs.attrs["release"]) == ("dr4", "dr3")


def test_dr4_comes_from_the_archive_with_its_bias(dr4, tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTRUNG_DATA", str(tmp_path))
    query = Giants(source="archives", release="dr4").query
    with Archives({"gaiadr4.gaia_source": dr4[:300]}) as server:
        rows = TapClient(Tap(f"{server.url}/tap")).download(query.astrometry()).table
    found = correct_parallaxes(rows)
    raw = dr4.set_index("source_id").loc[found["source_id"]]
    assert len(found) > 50
    assert_allclose(found["parallax"], raw["parallax"] - raw[BIAS])


def test_positions_are_moved_from_the_epoch_of_their_release(sky, dr4):
    ours, theirs, stale = (
        crossmatch(stars, sky.apass, Match(gaia_epoch=epoch))["angdist"].mean()
        for stars, epoch in ((dr4, None), (sky.gaia, None), (dr4, 2016))
    )
    assert ours == pytest.approx(theirs, rel=1e-4) and stale > 1.01 * theirs


@pytest.mark.parametrize(
    ("dropped", "release", "message"),
    [
        ([BIAS], "auto", f"has no column {BIAS}"),
        ([BIAS, "astrometric_params"], "auto", "is not known to be of Gaia"),
        ([], "edr3", "the release is given as edr3"),
        ([], "dr5", "must be edr3, dr3 or dr4"),
    ],
)
def test_dr4_never_gets_another_zero_point(sky, dr4, maps, dropped, release, message):
    with pytest.raises(InputError, match=f"^gaia: .*{message}"):
        build_sample(dr4.drop(columns=dropped), sky.apass, maps, release=release)


def test_priors_that_were_measured_in_edr3_are_for_it_alone():
    assert Priors().for_release(DR3) == Priors()
    priors = Priors(error_scale={"mean": 1.1, "error": 0.1}).for_release(DR4)
    assert priors.error_scale.mean == 1.1
    assert priors.parallax_offset.error > 2 * Priors().parallax_offset.error


@pytest.mark.slow
def test_the_workflow_calibrates_dr4_with_nothing_of_edr3(tmp_path, maps):
    sky = simulate_catalogues(seed=1)
    write_table(dr4 := as_dr4(sky.gaia), tmp_path / "gaia.parquet")
    write_table(sky.apass, tmp_path / "apass.parquet")
    files = {"gaia": "gaia.parquet", "apass": "apass.parquet", "sfd": [*map(str, maps)]}
    giants = {"source": "archives", "files": files, "residual_offset": False}
    config = {"giants": giants, "tip": {"betas": [0.3]}}
    snakemake(tmp_path, config, "results/default/tip/calibration.json")
    run = tmp_path / "results/default"
    found = read_table(run / "sample/giants.parquet")
    raw = dr4.set_index("source_id").loc[found["source_id"]]
    assert_allclose(found["parallax"], raw["parallax"] - raw[BIAS])
    notes = pd.read_csv(run / "sample/comparison.csv")["note"]
    assert f"Stars of Gaia DR4; zero point: {BIAS}" in set(notes)
    calibration = Calibration.load(run / "tip/calibration.json")
    priors = {line.name: line.prior for line in calibration.lines}
    assert (priors["parallax_offset"], priors["error_scale"]) == ((0, 0.015), (1, 0.5))
    assert abs(calibration.tip - found.attrs["truth"]["tip"]) < 3 * calibration.total
