"""A scenario's own calibration, on the simulated sky."""

import pandas as pd
import pytest
from workflows import snakemake

from firstrung import Calibration, read_table


@pytest.mark.slow
def test_the_synthetic_photometry_scenario_recovers_the_tip(tmp_path):
    scenario = {"name": "synthetic", "giants": {"photometry": "synthetic"}}
    config = {
        "giants": {"simulation": {"tip": -3.9}},
        "tip": {"betas": [0.7]},
        "scenarios": [scenario | {"calibrate": True}],
    }
    snakemake(tmp_path, config, "compare_scenarios")
    results = tmp_path / "results" / "default"
    found = Calibration.load(results / "scenarios/synthetic/tip/calibration.json")
    assert abs(found.tip + 3.9) < 2 * found.total < 0.15
    # Gaia flags the synthetic photometry of all these.
    giants = read_table(results / "scenarios/synthetic/sample/giants.parquet")
    assert (giants["mag"] < 9.6).mean() > 0.05
    table = pd.read_csv(results / "tables/scenario_tips.csv", comment="#")
    assert (
        f"{-found.tip:.3f}" in table.set_index("Scenario")["Disc and halo"]["synthetic"]
    )
