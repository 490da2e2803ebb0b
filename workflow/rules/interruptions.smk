# Resuming after a kill, and saying why a run stopped.

import atexit
import shutil
import socket
import time

STARTED = time.time()
HOST = socket.gethostname()
# Each Snakemake that works in this folder has a file here, named <process>@<host>.
LIVE = STATE / "live" / f"{os.getpid()}@{HOST}"
STATUSES = STATE / "jobs" / BASELINE


def has_ended(marker):
    """A run on another host cannot be seen from here, so it counts as alive."""
    process, _, host = marker.name.partition("@")
    if host != HOST:
        return False
    try:
        os.kill(int(process), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def alone():
    return all(has_ended(marker) for marker in LIVE.parent.iterdir() if marker != LIVE)


def take_over_from_killed_runs():
    """Lift the locks that they left, unless some run still needs its own."""
    LIVE.parent.mkdir(parents=True, exist_ok=True)
    LIVE.touch()
    atexit.register(LIVE.unlink, missing_ok=True)
    if alone():
        shutil.rmtree(Path(".snakemake", "locks"), ignore_errors=True)
    for marker in filter(has_ended, list(LIVE.parent.iterdir())):
        marker.unlink(missing_ok=True)


def remove_old_scratch_files():
    for scratch in Path(RESULTS).rglob(".partial-*"):
        with suppress(OSError):
            if scratch.stat().st_mtime < STARTED:
                scratch.unlink()


def refuse_forgotten_results():
    """Snakemake would take them for current, whatever settings had made them."""
    forgotten = Path(RESULTS, "logs").is_dir() and not STATUSES.is_dir()
    if forgotten and workflow.execution_settings and not workflow.dag_settings.forceall:
        raise WorkflowError(
            f"{RESULTS} is here, but .snakemake/ has no record of what made it. Run "
            "once with --forceall to make it again, or with --forceall --touch if you "
            "know that it is current."
        )


def all_targets(wildcards):
    refuse_forgotten_results()
    return TARGETS


if workflow.is_main_process and not workflow.output_settings.dryrun:
    take_over_from_killed_runs()


onstart:
    refuse_forgotten_results()
    STATUSES.mkdir(parents=True, exist_ok=True)
    for status in STATUSES.glob("*"):
        status.write_text("")


onsuccess:
    if alone():
        remove_old_scratch_files()


onerror:
    texts = (status.read_text(encoding="utf-8") for status in STATUSES.glob("*"))
    if causes := sorted(filter(None, texts)):
        print("\nWhat went wrong:", *causes, "", sep="\n  ", file=sys.stderr)
