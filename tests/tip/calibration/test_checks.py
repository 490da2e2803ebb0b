"""Mocks of the paper's model, on stars with known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from firstrung.errors import InputError
from firstrung.simulate.giants import simulate_giants
from firstrung.tip.calibration.coverage import summarise_mocks
from firstrung.tip.calibration.recovery import recover, survey_experiment
from firstrung.tip.field.fit import fit_giants, nearest_tip
from firstrung.tip.field.giants import load_giants


@pytest.fixture(scope="module")
def giants():
    return load_giants(simulate_giants(600, mag_error=0.02, seed=11))


def test_mocks_do_not_depend_on_how_they_are_shared(giants):
    experiment = survey_experiment("APASS", 0.8)
    whole = recover(giants, experiment, range(6), seed=3)
    shards = pd.concat(
        recover(giants, experiment, range(k, 6, 2), seed=3) for k in (1, 0)
    )
    pd.testing.assert_frame_equal(summarise_mocks(shards), summarise_mocks(whole))
    assert whole["tip"].nunique() == 6
    inside = whole["truth"].between(whole["lower"], whole["upper"])
    assert (inside == (whole["fall"] < 0.5)).all()


def test_the_nearest_tip_of_fewer_stars_is_that_of_their_own_fit(giants):
    fixed = {"alpha": 0.3, "beta": 0.8, "gamma": 0.3}
    fewer = replace(giants, stars=giants.stars[100:])
    whole, own = (fit_giants(sample, fixed=fixed) for sample in (giants, fewer))
    assert abs(whole["tip"].value - own["tip"].value) > 0.002
    assert nearest_tip(fewer, whole) == pytest.approx(own["tip"].value, abs=2e-4)


def test_an_unknown_survey_is_named():
    with pytest.raises(InputError, match="choose APASS, DR3, DR4"):
        survey_experiment("dr3", 0.8)


def test_intervals_that_under_cover_are_calibrated():
    pulls = np.random.default_rng(0).normal(0, 1.5, 4000)
    mocks = pd.DataFrame({"tip": pulls, "lower": pulls - 1, "upper": pulls + 1}).assign(
        experiment="a",
        mock=range(4000),
        stars=1,
        usable=True,
        truth=0,
        fall=pulls**2 / 2,
    )
    mocks.loc[:9, "usable"] = False
    summary = summarise_mocks(mocks).iloc[0]
    assert summary["failed"] == 10
    assert summary["coverage"] == pytest.approx(0.495, abs=0.025)
    assert summary["pull_std"] == pytest.approx(1.5, abs=0.05)
    assert summary["drop"] == pytest.approx(1.5**2 / 2, rel=0.1)
    assert summary["calibrated_coverage"] == pytest.approx(0.683, abs=0.015)
