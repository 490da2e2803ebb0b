"""Kills, failures and awkward names, on real runs of the tiny config."""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pandas as pd
import pytest
import yaml
from workflows import AWKWARD, TINY, assert_identical_tables, command, snakemake

pytestmark = pytest.mark.slow


@contextmanager
def running(folder, *options):
    """A run that is killed at the end of the block, with all its jobs."""
    folder.mkdir(exist_ok=True)
    with subprocess.Popen(
        command("--configfile", TINY, "--cores", "2", *options),
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(process, pattern):
    seen = []
    for line in process.stderr:
        if match := re.search(pattern, line):
            return match
        seen.append(line)
    pytest.fail(f"the run ended before {pattern}:\n{''.join(seen)}")


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.001)
    return found


def write_config(folder, **config):
    folder.mkdir(exist_ok=True)
    (folder / "own.yaml").write_text(yaml.safe_dump(config))
    return "--configfile", TINY, "own.yaml"


def test_killed_again_and_again_it_ends_with_the_same_tables(tmp_path, tiny_results):
    folder = tmp_path / AWKWARD
    results = folder / "results" / "tiny"
    with running(folder):  # In the middle of writing a file.
        wait_until(lambda: list(results.rglob(".partial-*")))
    with running(folder) as run:  # Half a file has the name of a finished one.
        output = folder / wait_for(run, r"output: (\S+/giants.parquet)")[1]
        wait_until((folder / wait_for(run, r"log: (\S+)")[1]).exists)
    output.write_bytes(b"PAR1")
    for finished, delay in [(1, 0), (3, 0.5), (3, 0), (2, 1)]:
        with running(folder) as run:
            for _ in range(finished):
                wait_for(run, "Finished job")
            time.sleep(delay)
    assert list(folder.glob(".snakemake/locks/*"))

    snakemake(folder, "--configfile", TINY)
    assert_identical_tables(results, tiny_results)
    assert not list(results.rglob(".partial-*"))
    assert "Nothing to be done" in snakemake(folder, "--configfile", TINY).stdout


def test_a_live_run_keeps_its_lock_and_its_work(tmp_path):
    target = "results/tiny/sample/giants.parquet"
    with running(tmp_path, target) as first:
        wait_for(first, "rule simulate_sky")
        os.killpg(first.pid, signal.SIGSTOP)
        second = snakemake(tmp_path, target, "--configfile", TINY, check=False)
        os.killpg(first.pid, signal.SIGCONT)
        assert second.returncode and "cannot be locked" in second.stdout
        rest = first.stderr.read()
        assert first.wait() == 0, rest
    assert (tmp_path / target).exists()


def test_a_run_on_another_host_keeps_its_lock(tmp_path):
    with running(tmp_path) as run:
        wait_for(run, "rule simulate_")
    (marker,) = tmp_path.glob(".snakemake/firstrung/live/*")
    marker.rename(f"{marker}-another")
    second = snakemake(tmp_path, "--configfile", TINY, check=False)
    assert second.returncode and "cannot be locked" in second.stdout


def test_a_failure_ends_with_its_cause(tmp_path):
    (tmp_path / "stars.csv").write_text("parallax,parallax_error\n1,0.1\n")
    giants = {"source": "table", "table": "stars.csv"}
    options = write_config(tmp_path, giants=giants, scenarios=[])
    run = snakemake(
        tmp_path, "results/tiny/sample/giants.parquet", *options, check=False
    )
    assert run.returncode
    ending = run.stdout.partition("What went wrong:")[2].strip().splitlines()
    assert ending[0].startswith("select_giants: stars.csv") and len(ending) < 10
    assert ending[0].endswith("(results/tiny/logs/select_giants.log)")
    assert not (tmp_path / "results/tiny/sample/giants.parquet").exists()


def test_results_of_unknown_origin_are_not_taken_for_current(tmp_path, tiny_results):
    shutil.copytree(tiny_results, tmp_path / "results" / "tiny")
    run = snakemake(tmp_path, "--configfile", TINY, check=False)
    assert run.returncode and "no record of what made it" in run.stdout
    snakemake(tmp_path, "--configfile", TINY, "--forceall", "--touch")
    assert "Nothing to be done" in snakemake(tmp_path, "--configfile", TINY).stdout
    changed = snakemake(tmp_path, *write_config(tmp_path, seed=2), "--dry-run")
    assert "rule simulate_sky" in changed.stdout


def test_an_unknown_key_is_named(tmp_path):
    options = write_config(tmp_path, giants={"cuts": {"max_mag_eror": 0.2}})
    run = snakemake(tmp_path, *options, check=False)
    assert run.returncode and "unknown key giants.cuts.max_mag_eror" in run.stdout
    assert "Traceback" not in run.stdout and not (tmp_path / "results").exists()


def test_a_users_file_and_text_may_hold_anything(tmp_path, tiny_results):
    table = tmp_path / f"{AWKWARD} <results>.csv"
    stars = pd.read_parquet(tiny_results / "sample" / "giants.parquet")
    stars.rename(columns={"mag": "{input} 'I'"}).to_csv(table, index=False)
    giants = {
        "source": "table",
        "table": table.name,
        "columns": {"mag": "{input} 'I'"},
        "selection": {"mag_range": [8.6, 11.7]},
    }
    target = "results/tiny/sample/giants.parquet"
    options = target, *write_config(tmp_path, giants=giants, scenarios=[])
    snakemake(tmp_path, *options)
    assert pd.read_parquet(tmp_path / target)["mag"].tolist() == stars["mag"].tolist()

    assert "Nothing to be done" in snakemake(tmp_path, *options, "-n").stdout
    table.write_text(table.read_text() + "\n")
    assert "rule select_giants" in snakemake(tmp_path, *options, "-n").stdout
