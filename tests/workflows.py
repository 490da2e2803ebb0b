"""Running the workflow from tests, and comparing what two runs made."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
TINY = ROOT / "tests" / "workflow" / "tiny.yaml"
# All that a shell, or Snakemake's formatting, might take for something else.
AWKWARD = """it's a "{run}" $folder"""
TABLES = (".csv", ".json", ".parquet")


def command(*options, root=ROOT):
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", root / "Snakefile"]
    return [*snakemake, "--nocolor", *options]


def call(arguments, folder, *, check=True, timeout=2400, **variables):
    """Run a program; its two streams come back together, in `stdout`."""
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
    assert not (check and done.returncode), done.stdout[-6000:]
    return done


def snakemake(folder, *options, **keywords):
    return call(command("--cores", "2", *options), folder, **keywords)


def jobs_in(output):
    """How many jobs of each rule a run, or a dry run, has listed."""
    names = re.findall(r"^ *(?:local)?rule (\w+):$", output, re.MULTILINE)
    return Counter(name for name in names if name != "all")


def rule_texts():
    """The text of each rule, by name."""
    files = sorted(ROOT.glob("workflow/rules/*.smk"))
    text = "\n".join(file.read_text() for file in files)
    return dict(re.findall(r"^rule (\w+):\n((?:    .*\n)+)", text, re.MULTILINE))


def downloads():
    return {name for name, text in rule_texts().items() if "download=True" in text}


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
