"""config/published.yaml from start to finish, on the real stars, offline."""

import pandas as pd
import pytest
from workflows import ROOT, snakemake

from firstrung.tip.calibration.result import Calibration
from firstrung.tip.result import Fit

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def results(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    config = ROOT / "config" / "published.yaml"
    snakemake(folder, "--configfile", config, FIRSTRUNG_DATA=str(data))
    return folder / "results" / "published"


def test_the_published_tips(results):
    strong, weak = (
        Fit.load(results / f"tip/fits/beta_{b}.json") for b in (0.321, 0.067)
    )
    assert strong["tip"].value == pytest.approx(-4.015, abs=0.005)
    assert strong["tip"].error == pytest.approx(0.060, abs=0.005)
    assert weak["tip"].value == pytest.approx(-3.915, abs=0.005)


def test_the_distance_of_ngc_4258_stands_beside_the_masers(results):
    row = pd.read_csv(results / "tables/distances.csv", index_col="galaxy").loc[
        "NGC4258"
    ]
    tip = Calibration.load(results / "tip/calibration.json").tip
    assert (row["fields"], row["zero_point"]) == (11, "Milky Way")
    assert row["modulus"] == pytest.approx(row["tip"] - tip, abs=0.02)
    assert "29.397" in (results / "summary.md").read_text()


def test_the_galaxies(results):
    tips = {"NGC253": 23.72, "NGC891": 25.90, "NGC4258": 25.40, "NGC4565": 26.30}
    for name, tip in tips.items():
        fit = Fit.load(results / f"galaxies/{name}.json")
        assert fit["tip"].value == pytest.approx(tip, abs=0.05)


@pytest.mark.parametrize("survey", ["APASS", "DR3"])
def test_bias_and_coverage(results, survey):
    recovery = pd.read_csv(results / "tip/recovery.csv", index_col="experiment")
    strong, weak = (recovery.loc[f"{survey}, β = {beta}"] for beta in (0.8, 0.3))
    assert (strong["mocks"], strong["failed"]) == (1000, 0)
    assert abs(strong["bias"]) < 0.005
    assert 0.64 <= strong["coverage"] <= 0.72
    assert 0.64 <= weak["calibrated_coverage"] <= 0.72


def test_the_budget_and_the_page(results):
    calibration = Calibration.load(results / "tip/calibration.json")
    lines = {line.name: line.error for line in calibration.lines}
    assert calibration.fit.n_stars == 1613
    assert calibration.total < 0.1
    assert 0.01 < lines["parallax_offset"] < calibration.statistical
    summary = (results / "summary.md").read_text()
    assert "the paper's model does not fit" in summary
    assert f"two populations give {calibration.tip:.3f}" in summary
    page = (results / "tip.html").read_text()
    assert f"{calibration.total:.3f} mag" in page
    assert "SIMULATED" not in page
