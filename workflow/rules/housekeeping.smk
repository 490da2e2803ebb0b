# Before and after a run: results of unknown origin, outdated results, and failures.

import csv
import subprocess
import time

from snakemake.io import IOFile

from firstrung.config.outdated import earlier_files, set_aside
from firstrung.files import write_json

STARTED = time.time()
# The config that the results belong to. Snakemake's account of them is in .snakemake/, so
# a copy is kept there, to show that the two folders go together. Neither file exists
# between the start of a run with another config and its end.
RECORD = Path(RESULTS, "config.json")
RECORD_COPY = STATE / "jobs" / BASELINE / "tidied"
CONFIG_CHANGED = str(RECORD_COPY.with_name("changed"))


def config_record():
    checksums = {path: checksum_at_start(path) for path in NAMED_FILES}
    return plain({"config": SETTINGS, "sha256": checksums})


def recorded(path):
    return json.loads(path.read_bytes()) if path.exists() else None


def config_is_new():
    return recorded(RECORD) != config_record()


def results_are_unknown():
    """Snakemake would take them for current, whatever settings had made them."""
    present = RECORD.exists() or Path(RESULTS, "logs").is_dir()
    known = RECORD_COPY.parent.is_dir() and recorded(RECORD_COPY) == recorded(RECORD)
    return present and not known


def refuse_unknown_results():
    if not workflow.execution_settings or not results_are_unknown():
        return  # A report or a list has no such settings.
    # To touch a part would leave the rest without a record.
    asked = workflow.dag_settings
    if not asked.forceall or (workflow.touch and set(asked.targets) - {"all"}):
        raise WorkflowError(
            f"{RESULTS} is here, but .snakemake/ has no record of what made it. Run "
            "once with --forceall to move it all to outdated/ and start again, or with "
            "--forceall --touch and no target if you know that it is current."
        )


def refuse_outdated_report():
    """Snakemake reports whatever files it finds. The report's first page calls this."""
    if config_is_new():
        raise WorkflowError(
            f"{RESULTS} was not made from this config and its files as they are now. "
            "Run the workflow first, or give the --configfile of that run."
        )


def targets(stage):
    def files(wildcards):
        refuse_unknown_results()
        if not TARGETS[stage]:
            raise WorkflowError(f"the config turns off all that `{stage}` would make")
        return TARGETS[stage] + ([CONFIG_CHANGED] if config_is_new() else [])

    return files


def current_results():
    """The files that the whole workflow would keep as they are, by Snakemake's account."""
    command = [sys.executable, "-P", "-m", "snakemake", "--summary", "--quiet"]
    command += ["--snakefile", workflow.main_snakefile, "--ignore-incomplete"]
    command += ["--rerun-triggers", "mtime", "params", "input", "--"]
    command += ["all", *workflow.dag_settings.targets]
    variables = os.environ | {"FIRSTRUNG_TIDYING": "yes"}
    summary = subprocess.run(command, env=variables, capture_output=True, text=True)
    if summary.returncode:
        raise WorkflowError(
            f"cannot tell which results are outdated:\n{summary.stderr}"
        )
    rows = csv.DictReader(summary.stdout.splitlines(), delimiter="\t")
    return {row["output_file"] for row in rows if row["plan"] == "no update"}


def tidy():
    """Once for each change of config or input, move away what no longer belongs."""
    if RECORD.exists():
        return
    # A file of which Snakemake has no record is the user's own.
    earlier = earlier_files(RESULTS, STARTED)
    logs = {file: workflow.persistence.log(IOFile(file)) for file in earlier}
    if made := {file for file in logs if logs[file]}:
        kept = made & current_results()
        kept |= {log for file in kept for log in logs[file]}
        old = made | {log for file in made for log in logs[file] if log in logs}
        set_aside(old - kept, RESULTS)
        if old - kept:
            logger.warning(f"Moved {len(old - kept)} files to {RESULTS}/outdated/.")
    Path(CONFIG_CHANGED).unlink(missing_ok=True)
    for path in (RECORD_COPY, RECORD):
        write_json(config_record(), path)


def failures():
    return sorted(Path(RESULTS).glob("**/logs/**/*.failed"))


onstart:
    refuse_unknown_results()
    if results_are_unknown() and not workflow.touch:
        set_aside(earlier_files(RESULTS, STARTED), RESULTS)
    RECORD_COPY.parent.mkdir(parents=True, exist_ok=True)
    if config_is_new() or results_are_unknown():
        RECORD.unlink(missing_ok=True)
        RECORD_COPY.unlink(missing_ok=True)
    for failure in failures():
        failure.unlink(missing_ok=True)


onsuccess:
    tidy()


onerror:
    if causes := [failure.read_text(encoding="utf-8") for failure in failures()]:
        print("\nWhat went wrong:", *causes, "", sep="\n  ", file=sys.stderr)
    tidy()
