"""What every script calls first, so that a job has a log and a failure has a cause."""

import atexit
import gc
import glob
import logging
import shutil
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

# Imports are most of a short job, and make little garbage that is worth collecting.
gc.set_threshold(50_000)
atexit.register(gc.freeze)

STOPPED = "was cancelled, or killed for its memory or time"


def start_log(snakemake: Any) -> None:
    """Send all that is printed to the rule's log.

    Until the job ends well, a file `<log>.failed` says in one line why it did not.
    """
    log = snakemake.log[0]
    failure = Path(f"{log}.failed")

    def blame(cause: str) -> str:
        line = f"{snakemake.rule}: {' '.join(cause.split())} ({log})"
        failure.write_text(line, encoding="utf-8")
        return line

    def on_error(kind: type, error: BaseException, _: object) -> None:
        atexit.unregister(failure_is_over)
        traceback.print_exception(error)
        ours = kind.__module__.startswith("firstrung.")
        cause = str(error) if ours else f"{kind.__name__}: {error}"
        cause = STOPPED if kind is KeyboardInterrupt else cause
        print(blame(cause), file=sys.__stderr__)

    blame(STOPPED)
    failure_is_over = atexit.register(failure.unlink, missing_ok=True)
    sys.excepthook = on_error
    sys.stdout = sys.stderr = Path(log).open("w", 1, "utf-8")  # noqa: SIM115
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("firstrung").setLevel(logging.INFO)
    for output in map(Path, snakemake.output):  # A hard kill may have left a part.
        for part in output.parent.glob(f".partial-*-{glob.escape(output.name)}"):
            if part.name.split("-", 2)[2] == output.name:
                shutil.rmtree(part, ignore_errors=True)
                part.unlink(missing_ok=True)
    # As an exception, it lets a half-written file be removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
