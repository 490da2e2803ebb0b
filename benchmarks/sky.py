"""A simulated sky in Gaia's bulk files, de-noised by the workflow on SLURM.

uv run --group benchmark .ci/slurm.sh python benchmarks/sky.py [STARS]

It is no topic of run.py, as 30 million stars take 22 GB of disk and 20 minutes.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
from isal import igzip

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from bulk_sky import accuracy, edge_and_centre, scored, sky_files, write_file  # noqa: E402
from workflows import command  # noqa: E402

# Those of DR3.
ALL_STARS, STARS_A_FILE, COLUMNS = 1.8e9, 535_000, 152


def simulate(folder: Path, stars: int) -> pd.DataFrame:
    files = sky_files(stars, max(stars // STARS_A_FILE, 1))
    write = joblib.delayed(write_file)
    tasks = (write(folder, *f, columns=COLUMNS, opener=igzip.open) for f in files)
    return pd.concat(joblib.Parallel(-1)(tasks), ignore_index=True)


def run_on_slurm(folder: Path) -> pd.DataFrame:
    """Each job's processor time, and the sum of its processes' peak memories."""
    config = {"denoise": {"sky": {"tables": "GaiaSource_*.csv.gz"}}}
    profile = ROOT / "workflow" / "profiles" / "slurm"
    start = command(folder, config, "sky", "--profile", profile)
    usage = defaultdict(dict)
    with (folder / "snakemake.log").open("w") as log:
        run = subprocess.Popen(start, cwd=folder, stdout=log, stderr=log)
        while run.poll() is None:
            for process in psutil.process_iter():
                with suppress(psutil.Error, OSError, TypeError):
                    _note(process, run.pid, usage)
            time.sleep(0.1)
    if run.returncode:
        sys.exit((folder / "snakemake.log").read_text()[-3000:])
    return (
        pd.DataFrame(usage.values())
        .groupby("job")
        .agg({"rule": "max", "seconds": "sum", "mb": "sum"})
    )


def _note(process: psutil.Process, submitter: int, usage: dict) -> None:
    if job := process.environ().get("SLURM_JOB_ID") or process.pid == submitter:
        words = " ".join(process.cmdline())
        rule = re.search(r"--target-jobs '?(\w+):", words)
        status = Path(f"/proc/{process.pid}/status").read_text()
        usage[process.pid] |= {
            "job": str(job),
            "rule": "Snakemake itself" if job is True else rule[1] if rule else "",
            "seconds": sum(process.cpu_times()[:2]),
            "mb": int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024,
        }


def report(folder: Path, truth: pd.DataFrame, jobs: pd.DataFrame) -> None:
    size = sum(path.stat().st_size for path in folder.glob("GaiaSource_*"))
    print(f"{len(truth):,} stars, {size / len(truth):.0f} bytes each\n")
    costs = jobs.groupby("rule").agg(
        jobs=("mb", "size"), peak_mb=("mb", "max"), seconds=("seconds", "sum")
    )
    costs.loc["all"] = costs.agg({"jobs": "sum", "peak_mb": "max", "seconds": "sum"})
    costs["µs a star"] = costs["seconds"] / len(truth) * 1e6
    costs["core-hours for 1.8e9"] = costs["seconds"] / len(truth) * ALL_STARS / 3600
    print(costs.round(1).to_string(), end="\n\n")

    catalogue = folder / "results" / "default" / "whole_sky" / "catalogue"
    size = sum(path.stat().st_size for path in catalogue.glob("*.parquet"))
    stars = scored(catalogue, truth)
    once = np.array_equal(np.sort(stars["source_id"]), np.sort(truth["source_id"]))
    print(f"Every star once: {once}; {size / len(truth):.0f} bytes each")
    print(pd.read_csv(catalogue / "_regions.csv").iloc[:, 3:].sum().to_string())
    print(accuracy(stars.groupby(["member", "at_edge"])).round(3).to_string())
    pairs = edge_and_centre(catalogue, truth, stars, 6)
    print(accuracy(pairs.groupby(["member", "place"])).round(3).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        truth = simulate(Path(name), int(float([*sys.argv, 3e7][1])))
        report(Path(name), truth, run_on_slurm(Path(name)))
