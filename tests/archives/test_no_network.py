import os
import subprocess
import sys

import pytest
from archive_runs import ROOT

# Runs the code that follows it, and ends at the first attempt to reach anything.
GUARD = """
import os, sys
REACHING = ("socket.connect", "socket.send", "socket.getaddr", "socket.gethostby")
def refuse(event, arguments):
    if event.startswith(REACHING):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(99)
sys.addaudithook(refuse)
"""


def guarded(code, *arguments, folder):
    command = [sys.executable, "-c", GUARD + code, *map(str, arguments)]
    environment = os.environ | {"FIRSTRUNG_DATA": str(folder / "data")}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True
    )


def test_the_guard_notices(server, tmp_path):
    code = f"import socket; socket.create_connection({server.server_address})"
    assert guarded(code, folder=tmp_path).returncode == 99


@pytest.mark.slow
def test_importing_every_module(tmp_path):
    code = """
import importlib, pkgutil, firstrung
for module in pkgutil.walk_packages(firstrung.__path__, "firstrung."):
    if not module.name.endswith("__main__"):
        print(importlib.import_module(module.name).__name__)
"""
    result = guarded(code, folder=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "firstrung.archives.xmatch" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", ["config", "published", "archives"])
def test_a_dry_run(tmp_path, name):
    options = [
        "-n",
        "-s",
        ROOT / "Snakefile",
        "--configfile",
        ROOT / f"config/{name}.yaml",
    ]
    result = guarded(
        "from snakemake.cli import main; main()", *options, folder=tmp_path
    )
    assert result.returncode == 0, result.stderr + result.stdout
    assert ("query_gaia" in result.stdout + result.stderr) == (name == "archives")
