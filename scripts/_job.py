"""Starts every rule's script: `python _job.py SCRIPT DESCRIPTION`.

Snakemake's `script:` directive would lend a rule Snakemake's own environment, and
would repeat a download whenever its script was touched. This does neither.
"""

import importlib.util
import json
import logging
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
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


def load_library(folder: str) -> None:
    """Import firstrung from `folder`, without the packages installed beside it."""
    spec = importlib.util.spec_from_file_location("firstrung", f"{folder}/__init__.py")
    assert spec and spec.loader
    sys.modules["firstrung"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["firstrung"])


def launch(script: str, description: dict[str, Any]) -> None:
    load_library(description.pop("library"))
    with (
        Path(description.pop("log")).open("w", buffering=1, encoding="utf-8") as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        logging.basicConfig(format="%(message)s")
        logging.getLogger("firstrung").setLevel(logging.INFO)
        try:
            importlib.import_module(script).main(Job(**description))
        except Exception as error:
            traceback.print_exc()
            sys.exit(f"{script}: {type(error).__name__}: {error}")


if __name__ == "__main__":
    launch(sys.argv[1], json.loads(sys.argv[2]))
