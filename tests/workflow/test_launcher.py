"""scripts/_job.py, with small scripts of the tests' own."""

import json
import os
import subprocess
import sys
import time

from workflows import ROOT

from firstrung.sources import PACKAGE


def start(folder, body, settings=None, **variables):
    (folder / "example.py").write_text(f"def main(job):\n    {body}\n")
    job = {"library": str(PACKAGE), "log": "log", "status": "status", "input": {}}
    job |= {"output": {}, "wildcards": {}, "settings": settings or {}}
    return subprocess.Popen(
        [sys.executable, "-B", ROOT / "scripts/_job.py", "example", json.dumps(job)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)} | variables,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for_log(folder, text):
    deadline = time.monotonic() + 60
    while not ((folder / "log").exists() and text in (folder / "log").read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_job_keeps_to_its_threads_whatever_the_user_exported(tmp_path):
    body = (
        "import numpy, pyarrow, threadpoolctl, firstrung.numerics.threads as ours; "
        "blas = max(p['num_threads'] for p in threadpoolctl.threadpool_info()); "
        "print(ours.thread_count(), pyarrow.cpu_count(), blas)"
    )
    exported = {"NUMBA_NUM_THREADS": "64", "OPENBLAS_NUM_THREADS": "64"}
    start(tmp_path, body, OMP_NUM_THREADS="3", **exported).communicate()
    assert (tmp_path / "log").read_text() == "3 3 1\n"
    assert (tmp_path / "status").read_text() == ""


def test_a_failure_is_one_line_and_its_traceback_is_in_the_log(tmp_path):
    body = "from firstrung.errors import InputError; raise InputError('no\\nstars')"
    job = start(tmp_path, body)
    assert job.communicate()[1] == "example: no stars (log)\n" and job.returncode == 1
    assert (tmp_path / "status").read_text() == "example: no stars (log)"
    assert "Traceback" in (tmp_path / "log").read_text()


def test_a_killed_job_leaves_word(tmp_path):
    start(tmp_path, "import os; os.kill(os.getpid(), 9)").communicate()
    assert "killed" in (tmp_path / "status").read_text()


def test_a_job_waits_for_its_orphaned_twin(tmp_path):
    body = (
        "import time; print('started'); time.sleep(job.settings['seconds']); "
        "open('result', 'w').write(str(job.settings['seconds']))"
    )
    orphan = start(tmp_path, body, {"seconds": 1})
    wait_for_log(tmp_path, "started")
    start(tmp_path, body, {"seconds": 0}).communicate()
    orphan.communicate()
    assert (tmp_path / "result").read_text() == "0"
