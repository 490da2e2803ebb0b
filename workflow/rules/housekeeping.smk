# Before and after a run: results of unknown origin, outdated results, and failures.

import csv
import subprocess
import time

from snakemake.io import IOFile

from firstrung.config.outdated import earlier_files, set_aside

STARTED = time.time()
RECORD = f"{RESULTS}/config.json"
# The folder shows that .snakemake/ knows these results; the file, that they were tidied,
# and for which config.
TIDIED = STATE / "jobs" / BASELINE / "tidied"


def config_record(wildcards=None):
    checksums = {path: checksum_at_start(path) for path in NAMED_FILES}
    return plain({"config": SETTINGS, "sha256": checksums})


def refuse_forgotten_results():
    """Snakemake would take them for current, whatever settings had made them."""
    forgotten = Path(RESULTS, "logs").is_dir() and not TIDIED.parent.is_dir()
    if forgotten and workflow.execution_settings and not workflow.dag_settings.forceall:
        raise WorkflowError(
            f"{RESULTS} is here, but .snakemake/ has no record of what made it. Run "
            "once with --forceall to make it again, or with --forceall --touch if you "
            "know that it is current."
        )


def targets(stage):
    def files(wildcards):
        refuse_forgotten_results()
        if not TARGETS[stage]:
            raise WorkflowError(f"the config turns off all that `{stage}` would make")
        return [RECORD, *TARGETS[stage]]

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
    if TIDIED.exists():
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
    TIDIED.write_text(json.dumps(config_record()))


def failures():
    return sorted(Path(RESULTS).glob("**/logs/**/*.failed"))


onstart:
    refuse_forgotten_results()
    TIDIED.parent.mkdir(parents=True, exist_ok=True)
    if TIDIED.exists() and TIDIED.read_text() != json.dumps(config_record()):
        TIDIED.unlink()
    for failure in failures():
        failure.unlink(missing_ok=True)


onsuccess:
    tidy()


onerror:
    if causes := [failure.read_text(encoding="utf-8") for failure in failures()]:
        print("\nWhat went wrong:", *causes, "", sep="\n  ", file=sys.stderr)
    tidy()
