import os
from pathlib import Path

import pytest
from workflows import TINY, snakemake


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
