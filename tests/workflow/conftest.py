import os
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from bulk_sky import sky_files, write_file
from workflows import TINY, snakemake

from firstrung import denoise_sky


@pytest.fixture(scope="session")
def kept(tmp_path_factory):
    """Where the reference runs stay. FIRSTRUNG_TEST_RUNS shares them among sessions."""
    folder = os.environ.get("FIRSTRUNG_TEST_RUNS")
    return Path(folder) if folder else tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="session")
def default_results(kept):
    """The default workflow, run plainly from the checkout."""
    snakemake(kept / "default")
    return kept / "default" / "results" / "default"


@pytest.fixture(scope="session")
def tiny_results(kept):
    snakemake(kept / "tiny", TINY)
    return kept / "tiny" / "results" / "tiny"


@pytest.fixture(scope="session")
def small_sky(tmp_path_factory):
    """Three bulk files, and the catalogue that `denoise_sky` makes of them."""
    folder, region_stars = tmp_path_factory.mktemp("bulk"), 20_000
    truths = [write_file(folder, *file) for file in sky_files(480_000, 24)[12:15]]
    tables = sorted(folder.iterdir())
    denoise_sky(tables, folder / "sky", region_stars=region_stars)
    pattern = str(folder / "GaiaSource_*")
    gigabytes = 2.5e-9 * tables[0].stat().st_size
    return SimpleNamespace(
        tables=tables,
        truth=pd.concat(truths),
        catalogue=folder / "sky",
        region_stars=region_stars,
        settings={
            "tables": pattern,
            "region_stars": region_stars,
            "gigabytes_per_job": gigabytes,
        },
    )
