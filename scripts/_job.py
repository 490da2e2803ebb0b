"""Starts every rule's script: `python _job.py SCRIPT DESCRIPTION`.

Snakemake's `script:` directive would lend a rule Snakemake's own environment, and
would repeat a download whenever its script was touched. This does neither.
"""

import fcntl
import gc
import importlib.util
import json
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """What a script's `main` gets. Inputs and outputs go by their names in the rule."""

    input: dict[str, Any]
    output: dict[str, Any]
    wildcards: dict[str, str]
    settings: dict[str, Any]


def limit_threads() -> None:
    """Keep to the rule's `threads`, which Snakemake has put in OMP_NUM_THREADS."""
    os.environ["NUMBA_NUM_THREADS"] = os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Linear algebra is called from within those threads, so it gets none of its own.
    for name in ("OPENBLAS", "GOTO", "MKL", "BLIS"):
        os.environ[f"{name}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"


def load_library(folder: str) -> None:
    """Import firstrung from `folder`, without the packages installed beside it."""
    spec = importlib.util.spec_from_file_location("firstrung", f"{folder}/__init__.py")
    assert spec and spec.loader
    sys.modules["firstrung"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["firstrung"])


def load_script(name: str) -> Callable[[Job], None]:
    """Imports are most of a short job, and make no garbage worth collecting."""
    gc.disable()
    main = importlib.import_module(name).main
    gc.freeze()
    gc.enable()
    return main


@contextmanager
def sole_job(status: Path) -> Iterator[Callable[[str], None]]:
    """Wait for any twin of this job that outlived a killed Snakemake.

    It could otherwise finish last, and replace this job's outputs with those of its
    older settings. Yields a function that records how the job stands.
    """
    status.parent.mkdir(parents=True, exist_ok=True)
    with status.open("a", encoding="utf-8") as handle:
        with suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(handle, fcntl.LOCK_EX)

        def record(text: str) -> None:
            handle.truncate(0)
            print(text, end="", file=handle, flush=True)

        yield record


def cause_of(error: Exception) -> str:
    ours = type(error).__module__.startswith("firstrung.")
    return " ".join(f"{'' if ours else f'{type(error).__name__}: '}{error}".split())


def launch(script: str, description: dict[str, Any]) -> None:
    library, log, status = map(description.pop, ("library", "log", "status"))
    limit_threads()
    with (
        sole_job(Path(status)) as record,
        Path(log).open("w", buffering=1, encoding="utf-8") as stream,
        redirect_stdout(stream),
        redirect_stderr(stream),
    ):
        record(f"{script}: was cancelled, or killed for its memory or time ({log})")
        logging.basicConfig(format="%(message)s")
        logging.getLogger("firstrung").setLevel(logging.INFO)
        try:
            load_library(library)
            load_script(script)(Job(**description))
        except Exception as error:
            traceback.print_exc()
            failure = f"{script}: {cause_of(error)} ({log})"
            record(failure)
            sys.exit(failure)
        record("")


if __name__ == "__main__":
    launch(sys.argv[1], json.loads(sys.argv[2]))
