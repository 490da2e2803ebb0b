"""A small sky through the command and through the workflow."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from bulk_sky import accuracy, edge_and_centre, scored
from workflows import assert_same_catalogue, jobs_in, pending, snakemake, wait_until

pytestmark = pytest.mark.slow


def test_the_command_goes_on_after_a_kill(tmp_path, small_sky):
    start = [Path(sys.executable).with_name("firstrung"), "denoise", *small_sky.tables]
    start += ["--out", "sky", "--region-stars", str(small_sky.region_stars)]

    def done():
        return [*tmp_path.glob("sky.unfinished/regions/*/*/tally.json")]

    with subprocess.Popen(start, cwd=tmp_path, start_new_session=True) as first:
        wait_until(done)
        os.killpg(first.pid, signal.SIGKILL)
    assert not (tmp_path / "sky").exists()
    folder = done()[0].parent
    (tmp_path / "kept").hardlink_to(folder / "stars.parquet")

    said = subprocess.check_output(start, cwd=tmp_path, text=True)
    assert f"sky: {len(small_sky.truth):,} rows" in said and "Lindegren" in said
    assert (tmp_path / "kept").samefile(tmp_path / "sky" / f"{folder.name}.parquet")
    assert_same_catalogue(tmp_path / "sky", small_sky.catalogue)


def test_stars_at_an_edge_are_as_well_placed_as_at_a_centre(small_sky):
    catalogue, truth = small_sky.catalogue, small_sky.truth
    stars = scored(catalogue, truth)
    assert sorted(stars["source_id"]) == sorted(truth["source_id"])
    assert accuracy(stars.groupby("at_edge"))["covered"].between(0.63, 0.77).all()
    found = accuracy(edge_and_centre(catalogue, truth, stars, 3).groupby("place"))
    assert found["error"]["edge"] < 1.05 * found["error"]["centre"]
    assert found["stars"].min() > 500


def test_the_workflow_gives_the_commands_catalogue(tmp_path, small_sky):
    def config(**changes):
        return {"seed": 0, "denoise": {"sky": small_sky.settings | changes}}

    catalogue = tmp_path / "results/default/whole_sky/catalogue"
    jobs = jobs_in(snakemake(tmp_path, config(), "sky"))
    assert_same_catalogue(catalogue, small_sky.catalogue)
    regions = len(pd.read_csv(catalogue / "_regions.csv"))
    assert jobs["denoise_region"] == regions > 2 and jobs["sort_tables"] == 2
    assert not pending(tmp_path, config(), "sky")
    refit = {"denoise_region": regions, "gather_regions": 1}
    assert pending(tmp_path, config(error_floor=0.01), "sky") == refit
    assert pending(tmp_path, config(zero_point="none"), "sky")["sort_tables"] == 2

    # Other regions replace the old ones, and without a sky no catalogue is left.
    jobs = jobs_in(snakemake(tmp_path, config(region_stars=10**6), "sky"))
    assert not jobs["sort_tables"] and jobs["denoise_region"] == 1
    assert [path.name for path in catalogue.glob("*.parquet")] == ["all.parquet"]
    snakemake(tmp_path, "simulate_tgas", {"denoise": {"simulated_stars": 1000}})
    assert not catalogue.exists()
    assert (
        tmp_path / "results/default/outdated/whole_sky/catalogue/all.parquet"
    ).exists()


def test_a_pattern_that_matches_nothing_is_named(tmp_path):
    config = {"denoise": {"sky": {"tables": "bulk/*.gz"}}}
    said = snakemake(tmp_path, config, "sky", check=False)
    assert "denoise.sky.tables: bulk/*.gz: no such file" in said
