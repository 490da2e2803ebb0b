"""Kills and failures, on real runs of the tiny config."""

import os
import re
import signal
import time

import pytest
from workflows import (
    AWKWARD,
    TINY,
    assert_identical_tables,
    copy_workflow,
    pending,
    running,
    snakemake,
    wait_until,
)

pytestmark = pytest.mark.slow


def wait_for(process, pattern):
    seen = []
    for line in process.stderr:
        if match := re.search(pattern, line):
            return match
        seen.append(line)
    pytest.fail(f"the run ended before {pattern}:\n{''.join(seen)}")


def test_killed_again_and_again_it_ends_with_the_same_tables(tmp_path, tiny_results):
    folder = tmp_path / AWKWARD
    results = folder / "results" / "tiny"
    with running(folder, TINY):  # In the middle of writing a file.
        wait_until(lambda: list(results.rglob(".partial-*")))
    assert "--unlock" in snakemake(folder, TINY, check=False)
    snakemake(folder, TINY, "--unlock")
    with running(folder, TINY) as run:  # Half a file has the name of a finished one.
        output = folder / wait_for(run, r"output: (\S+/giants.parquet)")[1]
        wait_until((folder / wait_for(run, r"log: (\S+)")[1]).exists)
    output.write_bytes(b"PAR1")
    for finished, delay in [(1, 0), (3, 0.5), (3, 0), (2, 1)]:
        snakemake(folder, TINY, "--unlock")
        with running(folder, TINY) as run:
            for _ in range(finished):
                wait_for(run, "Finished job")
            time.sleep(delay)

    snakemake(folder, TINY, "--unlock")
    snakemake(folder, TINY)
    assert_identical_tables(results, tiny_results)
    assert not list(results.rglob(".partial-*")) and not pending(folder, TINY)


def test_sigterm_leaves_no_part_of_a_file_and_no_lock(tmp_path):
    large = {"denoise": {"simulated_stars": 5_000_000}}
    with running(tmp_path, large, "simulate_tgas") as run:
        wait_until(lambda: list(tmp_path.glob("results/**/.partial-*")))
        os.killpg(run.pid, signal.SIGTERM)
        assert "simulate_tgas: was cancelled" in run.stderr.read()
    assert not list(tmp_path.glob("results/default/tgas/*"))
    assert not list(tmp_path.glob(".snakemake/locks/*"))


def test_a_live_run_keeps_its_lock_and_its_work(tmp_path):
    with running(tmp_path, TINY, "sample") as first:
        wait_for(first, "rule simulate_sky")
        os.killpg(first.pid, signal.SIGSTOP)
        assert "cannot be locked" in snakemake(tmp_path, TINY, check=False)
        os.killpg(first.pid, signal.SIGCONT)
        rest = first.stderr.read()
        assert first.wait() == 0, rest
    assert not pending(tmp_path, TINY, "sample")


def test_a_failure_ends_with_its_cause(tmp_path):
    (tmp_path / "stars.csv").write_text("parallax,parallax_error\n1,0.1\n")
    own = {"giants": {"source": "table", "table": "stars.csv"}, "scenarios": []}
    output = snakemake(tmp_path, TINY, own, "sample", check=False)
    ending = output.partition("What went wrong:")[2].strip().splitlines()
    log = "results/tiny/logs/select_giants.log"
    assert ending[0].startswith("select_giants: stars.csv") and len(ending) < 10
    assert (
        ending[0].endswith(f"({log})") and "Traceback" in (tmp_path / log).read_text()
    )
    assert not (tmp_path / "results/tiny/sample/giants.parquet").exists()


def test_a_job_keeps_to_its_threads_and_leaves_word_if_killed(tmp_path):
    (copy_workflow(tmp_path) / "scripts/simulate_tgas.py").write_text(
        "from _log import start_log; start_log(snakemake)\n"
        "import numpy, os, pyarrow, threadpoolctl, firstrung.numerics.threads as ours\n"
        "blas = max(p['num_threads'] for p in threadpoolctl.threadpool_info())\n"
        "print(ours.thread_count(), pyarrow.cpu_count(), blas)\n"
        "os.kill(os.getpid(), 9)\n"
    )
    options = "simulate_tgas", "--cores=3", "--set-threads=simulate_tgas=3"
    exported = {"NUMBA_NUM_THREADS": "64", "OPENBLAS_NUM_THREADS": "64"}
    output = snakemake(tmp_path, *options, check=False, **exported)
    assert "simulate_tgas: was cancelled, or killed" in output
    assert (
        tmp_path / "results/default/logs/simulate_tgas.log"
    ).read_text() == "3 3 1\n"
