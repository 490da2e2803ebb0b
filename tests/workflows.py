"""Running the workflow from tests, and comparing what two runs made."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
TINY = ROOT / "tests" / "workflow" / "tiny.yaml"
# All that a shell, or Snakemake's formatting, might take for something else.
AWKWARD = """it's a "{run}" $folder"""
TABLES = (".csv", ".json", ".parquet")
STAGES = {"all", "sample", "galaxies", "tip", "denoise", "sky", "figures"}
PLACEHOLDER = """
for path in [*snakemake.output, *snakemake.log]:
    open(path, "w").write(repr([snakemake.input, snakemake.params]))
raise SystemExit
"""


def command(folder, *arguments):
    """Snakemake's command line. Each dict among the arguments is a config, as is TINY.

    A folder that holds a copy of the workflow runs that.
    """
    folder.mkdir(parents=True, exist_ok=True)
    root = folder if (folder / "Snakefile").exists() else ROOT
    options, configs = [], []
    for number, argument in enumerate(arguments):
        if isinstance(argument, dict):
            configs.append(folder / f"{number}.json")
            configs[-1].write_text(json.dumps(argument))
        else:
            (configs if argument is TINY else options).append(argument)
    start = [sys.executable, "-m", "snakemake", "--snakefile", root / "Snakefile"]
    start += ["--configfile", *configs] if configs else []
    return [*start, "--cores=2", "--nocolor", *options]


def call(arguments, folder, *, check=True, timeout=2400, **variables):
    """Run a program, and return its two streams together."""
    folder.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        arguments,
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    assert (done.returncode == 0) == check, done.stdout[-6000:]
    return done.stdout


def snakemake(folder, *arguments, **keywords):
    """Run the workflow, and return what it prints. `check=False` expects a failure."""
    if (folder / "src").is_dir():
        keywords["PYTHONPATH"] = str(folder / "src")
    return call(command(folder, *arguments), folder, **keywords)


def jobs_in(output):
    """How many jobs of each rule a run, or a dry run, has listed."""
    names = re.findall(
        r"^ *(?:local)?(?:rule|checkpoint) (\w+):$", output, re.MULTILINE
    )
    return Counter(name for name in names if name not in STAGES | {"notice_config"})


def pending(folder, *arguments, **keywords):
    return jobs_in(snakemake(folder, *arguments, "--dry-run", **keywords))


def copy_workflow(folder, placeholders=False):
    """A copy to edit. With `placeholders`, its scripts write only those."""
    for part in ("config", "envs", "profiles", "scripts", "src", "workflow"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / part, folder / part, ignore=ignore)
    shutil.copy(ROOT / "Snakefile", folder)
    for script in folder.glob("scripts/*.py") if placeholders else ():
        script.write_text(PLACEHOLDER + script.read_text())
    return folder


@contextmanager
def edited(*paths):
    """An edit that leaves each file's date as it was, and is then undone."""
    assert paths
    before = {path: (path.read_bytes(), path.stat()) for path in paths}

    def write(ending):
        for path, (content, status) in before.items():
            path.write_bytes(content + ending)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    write(b"# An edit.\n")
    try:
        yield
    finally:
        write(b"")


@contextmanager
def running(folder, *arguments):
    """A run that is killed at the end of the block, with all its jobs."""
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(
        command(folder, *arguments), cwd=folder, **options
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def rule_texts():
    """The text of each rule, by name."""
    files = sorted(ROOT.glob("workflow/rules/*.smk"))
    text = "\n".join(file.read_text() for file in files)
    return dict(
        re.findall(r"^(?:rule|checkpoint) (\w+):\n((?:    .*\n)+)", text, re.MULTILINE)
    )


def downloads():
    return {name for name, text in rule_texts().items() if "/archive.yaml" in text}


def tables_in(results):
    return sorted(
        p.relative_to(results) for p in results.rglob("*") if p.suffix in TABLES
    )


def assert_identical_tables(results, reference):
    names = tables_in(reference)
    assert tables_in(results) == names and Path("summary.csv") in names
    same = {
        n: (results / n).read_bytes() == (reference / n).read_bytes() for n in names
    }
    assert [str(name) for name in names if not same[name]] == []


def assert_same_catalogue(folder, reference):
    def files(folder):
        paths = (path for path in folder.rglob("[!.]*.*"))
        return {path.relative_to(folder): path.read_bytes() for path in paths}

    ours, theirs = files(folder), files(reference)
    assert ours.keys() == theirs.keys() >= {Path("_regions.csv")}
    assert [str(name) for name in ours if ours[name] != theirs[name]] == []


def numbers_in(path):
    """Every number of a result file, by its column or key."""
    if path.suffix == ".json":
        return dict(_leaves(json.loads(path.read_text())))
    table = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    return {n: np.asarray(c, float) for n, c in table.select_dtypes("number").items()}


def _leaves(value, key=""):
    if isinstance(value, dict | list):
        for name, part in (
            value.items() if isinstance(value, dict) else enumerate(value)
        ):
            yield from _leaves(part, f"{key}/{name}")
    elif isinstance(value, int | float):
        yield key, value
