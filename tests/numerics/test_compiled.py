"""The cache of kernels, as separate processes meet it."""

import errno
import fcntl
import os
import runpy
import shutil
import subprocess
import sys

import pytest

from firstrung.sources import PACKAGE

HELPER = """
from firstrung.numerics.compiled import inline
@inline
def scale(x):
    return {factor} * x
"""
KERNEL = """
from firstrung.numerics.compiled import kernel
from firstrung.helper import scale
@kernel
def double(x):
    return scale(x)
print(double(21), "loaded" if double.stats.cache_hits else "compiled")
"""
ALONE = """
from firstrung.numerics.compiled import kernel
@kernel
def double(x): return 2 * x
"""


def install(folder, factor=2):
    package = folder / "firstrung"
    (package / "numerics").mkdir(parents=True, exist_ok=True)
    for name in ("numerics/compiled.py", "sources.py", "__init__.py"):
        shutil.copy(PACKAGE / name, package / name)
    (package / "helper.py").write_text(HELPER.format(factor=factor))
    (package / "example.py").write_text(KERNEL)
    return folder


def outputs(installation, cache, processes=1, **variables):
    started = [
        subprocess.Popen(
            [sys.executable, "-B", "-c", "import firstrung.example"],
            cwd=installation,
            env=os.environ | {"NUMBA_CACHE_DIR": str(cache)} | variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        for _ in range(processes)
    ]
    return sorted(process.communicate()[0].strip() for process in started)


@pytest.mark.slow
def test_of_many_at_once_one_compiles(tmp_path):
    here = install(tmp_path / "here")
    before = set(here.rglob("*"))
    assert outputs(here, tmp_path / "cache", 6) == ["42 compiled"] + ["42 loaded"] * 5
    assert set(here.rglob("*")) == before  # So the installation may be read-only.
    assert outputs(install(tmp_path / "there"), tmp_path / "cache") == ["42 loaded"]


@pytest.mark.slow
def test_each_cpu_gets_its_own_code(tmp_path):
    here, cache = install(tmp_path), tmp_path / "cache"
    assert outputs(here, cache) == ["42 compiled"]
    assert outputs(here, cache, NUMBA_CPU_NAME="generic") == ["42 compiled"]
    assert outputs(here, cache, NUMBA_CPU_NAME="generic") == ["42 loaded"]
    assert outputs(here, cache) == ["42 loaded"]


def test_an_edit_to_a_helper_in_another_file_is_seen(tmp_path):
    assert outputs(install(tmp_path), tmp_path / "cache") == ["42 compiled"]
    assert outputs(install(tmp_path, factor=3), tmp_path / "cache") == ["63 compiled"]


def test_with_nowhere_to_write_it_still_runs(tmp_path, monkeypatch):
    (tmp_path / "alone.py").write_text(ALONE)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "alone.py" / "cache"))
    assert runpy.run_path(str(tmp_path / "alone.py"))["double"](21) == 42


def test_without_locks_nothing_is_cached(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    (tmp_path / "alone.py").write_text(ALONE)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(fcntl, "flock", refuse)
    assert runpy.run_path(str(tmp_path / "alone.py"))["double"](21) == 42
    assert not list(tmp_path.rglob("*.nb?"))
