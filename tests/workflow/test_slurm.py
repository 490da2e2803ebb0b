"""On a real cluster: `.ci/slurm.sh pytest -m services tests/workflow/test_slurm.py`."""

import re
import subprocess
import time

import pytest
from workflows import (
    ROOT,
    TINY,
    assert_identical_tables,
    assert_same_catalogue,
    call,
    command,
    jobs_in,
    snakemake,
)

pytestmark = pytest.mark.services

# The shipped profile, with quicker polling.
ON_SLURM = [
    *("--profile", ROOT / "workflow" / "profiles" / "slurm"),
    *("--slurm-init-seconds-before-status-checks", "1"),
    *("--seconds-between-status-checks", "1"),
]


@pytest.fixture(autouse=True)
def idle_cluster(tmp_path):
    assert "is UP" in call(["scontrol", "ping"], tmp_path)
    yield
    call(["scancel", "--me"], tmp_path)


def queue(folder, *options):
    """The rule or group, state, memory and time limit of this folder's jobs, by id."""
    layout = "--format=%i|%Z|%k|%T|%m|%l"
    lines = call(["squeue", "--noheader", layout, *options], folder).splitlines()
    rows = [line.split("|") for line in lines]
    return {row[0]: row[2:] for row in rows if row[1] == str(folder)}


def test_a_cancelled_job_is_resumed(tmp_path, tiny_results):
    """Meanwhile the config is edited, which the jobs of a started run must not see."""
    folder = tmp_path / "a folder"
    folder.mkdir()
    config = folder / "own.yaml"
    config.write_text(TINY.read_text())
    start = command(folder, "plot_anderson", "--configfile", config, *ON_SLURM)
    log = folder / "results/tiny/logs/iterate_dust/tgas.log"
    with (tmp_path / "first.log").open("w") as output:
        first = subprocess.Popen(start, cwd=folder, stdout=output, stderr=output)
    edited = False
    try:
        while not log.exists():
            if "submitted" in (tmp_path / "first.log").read_text() and not edited:
                edited = config.write_text(TINY.read_text() + "seed: 2\n")
            assert first.poll() is None, (tmp_path / "first.log").read_text()
            time.sleep(0.02)
        (job,) = queue(folder, "--states=RUNNING")
        call(["scancel", job], folder)
        assert first.wait(600)
    finally:
        first.kill()
    assert "CANCELLED" in (tmp_path / "first.log").read_text()

    config.write_text(TINY.read_text())
    jobs = jobs_in(call(start, folder))
    assert jobs["iterate_dust"] == 1 and not jobs["simulate_tgas"]
    for name in ("prior.json", "posteriors.parquet"):
        ours = folder / "results/tiny/denoise/tgas" / name
        assert ours.read_bytes() == (tiny_results / "denoise/tgas" / name).read_bytes()


def test_a_download_stays_on_the_submitting_host(tmp_path, data):
    target = "results/default/downloads/galaxies/M101.csv"
    output = snakemake(tmp_path, target, *ON_SLURM, FIRSTRUNG_DATA=str(data))
    assert "localrule retrieve_dataset" in output and (tmp_path / target).exists()
    assert not queue(tmp_path, "--states=all")


def test_slurm_gives_the_same_numbers(tmp_path, default_results):
    output = snakemake(tmp_path, *ON_SLURM)
    assert_identical_tables(tmp_path / "results" / "default", default_results)
    submitted = re.findall(r"has been submitted with SLURM jobid", output)
    assert 10 <= len(submitted) <= jobs_in(output).total() / 2
    recent = queue(tmp_path, "--states=all").values()
    assert recent and all(state == "COMPLETED" for _, state, _, _ in recent)
    assert all(re.fullmatch(r"[\d:-]+", limit) for *_, limit in recent)
    assert "Nothing to be done" in snakemake(tmp_path, "-n")


def test_each_region_of_a_sky_is_a_job(tmp_path, small_sky):
    config = {"seed": 0, "denoise": {"sky": small_sky.settings}}
    output = snakemake(tmp_path, config, "sky", *ON_SLURM)
    catalogue = tmp_path / "results/default/whole_sky/catalogue"
    assert_same_catalogue(catalogue, small_sky.catalogue)
    submitted = re.findall(r"has been submitted with SLURM jobid", output)
    assert len(submitted) == jobs_in(output).total()
