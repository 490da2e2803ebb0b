# What the rules are made from. docs/architecture.md shows how to add one.

import json
import math
import os
import re
import shlex
import sys
from contextlib import suppress
from functools import cache, reduce

from pydantic_core import to_jsonable_python

from firstrung.archives.datasets import DATASETS
from firstrung.config.inputs import check_input, checksum, refuse_repeated_keys
from firstrung.config.settings import load_runs
from firstrung.config.sharing import is_shared
from firstrung.errors import InputError
from firstrung.sources import digest

# A job has its rule's threads. Linear algebra is called from within them, so it gets
# none of its own.
shell.prefix(
    "set -euo pipefail; export NUMBA_NUM_THREADS=$OMP_NUM_THREADS "
    "OPENBLAS_NUM_THREADS=1 GOTO_NUM_THREADS=1 MKL_NUM_THREADS=1 BLIS_NUM_THREADS=1 "
    "VECLIB_MAXIMUM_THREADS=1; "
)

# Snakemake starts a script without quoting Python's path, so a space would break it.
if shlex.quote(sys.executable) != sys.executable:
    PYTHON_FOLDER, sys.executable = os.path.split(sys.executable)
    os.environ.update(PATH=os.pathsep.join([PYTHON_FOLDER, *os.get_exec_path()]))


NAMED_FILES = set()  # By the config.
GIVEN_FILES = set()  # To rules, as inputs.


def add_named_file(path):
    check_input(path, Path("results", str(config.get("name", "default"))))
    NAMED_FILES.add(path)


def checked_runs():
    """Each Snakemake that this one starts inherits its config, which may be edited."""
    if not workflow.is_main_process or "FIRSTRUNG_TIDYING" in os.environ:
        inherited = json.loads(os.environ.get("FIRSTRUNG_CONFIG", "null"))
        return load_runs(inherited or config, NAMED_FILES.add)
    os.environ.update(FIRSTRUNG_CONFIG=json.dumps(config, default=str))
    try:
        for file in workflow.configfiles:
            refuse_repeated_keys(file)
        return load_runs(config, add_named_file)
    except InputError as error:
        raise WorkflowError(str(error)) from None


# A run is the baseline or a scenario, named by its folder under results/.
RUNS = checked_runs()
BASELINE = next(iter(RUNS))
SETTINGS = RUNS[BASELINE]
RESULTS = f"results/{BASELINE}"
STATE = Path(".snakemake", "firstrung")
GIANTS_ARE_ON = SETTINGS.giants.source != "none"

# Each stage adds the files that it ends in, and its lines of the summary.
TARGETS = {"sample": [], "galaxies": [], "tip": [], "denoise": [], "sky": []}
COMPARISONS = []

# The priority of long jobs, and of those that they wait for. Short ones then fill the
# cores to the end of a run.
FIRST = 1

# The report's topics, in order.
TOPICS = [
    "Summary",
    "TRGB",
    "TRGB error bar",
    "Scenarios",
    "Sample",
    "Galaxies",
    "Parallaxes",
]


def one_of(names):
    """A wildcard constraint. Without names, it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    run=one_of(RUNS),


def run_of(wildcards):
    return wildcards.get("run", BASELINE)


def plain(value):
    """Lists, dicts and numbers, which Snakemake can compare with those of the last run."""
    return json.loads(json.dumps(to_jsonable_python(value), sort_keys=True))


def setting(run, key):
    """The value of a dotted config key, such as "tip.betas"."""
    return plain(reduce(getattr, key.split("."), RUNS[run]))


def settings(*keys):
    """A param: the values of config keys, by their last part.

    Snakemake compares a rule's params as a set of values. Without their names, two
    numbers could swap places unnoticed.
    """
    names = [key.rpartition(".")[2] for key in keys]
    assert len(set(names)) == len(names), f"two of {keys} have one name"
    return lambda w: {name: setting(run_of(w), key) for name, key in zip(names, keys)}


def library_hash(script):
    """A param that changes with scripts/<script>.py, and with any module it imports."""
    return digest(ROOT / "scripts" / f"{script}.py")


def resolved(files, wildcards):
    return files(wildcards) if callable(files) else files


@cache
def checksum_at_start(path):
    return checksum(path, STATE / "checksums")


def content_of(*inputs):
    """A param that changes with the content of each `given` file among `inputs`."""

    def checksums(wildcards):
        paths = flatten([resolved(files, wildcards) for files in inputs])
        return [checksum_at_start(path) for path in paths if path in GIVEN_FILES]

    return checksums


def given(path):
    """An input that the workflow does not make; none, if there is no `path`.

    Its date is ignored: the rule must have `content_of` it as a param.
    """
    if not path:
        return []
    if path not in NAMED_FILES and Path(path).is_relative_to(RESULTS):
        return path  # A rule's output, in the place where a user's file may stand.
    if re.search("[{}<>]", str(path)):
        # Snakemake takes these for variables, and has no escape for them.
        name = re.sub("[{}<>]", lambda m: f"%{ord(m[0]):X}", str(Path(path).resolve()))
        link = STATE / "links" / name.lstrip(os.sep)
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(Path(path).resolve())
        path = link
    GIVEN_FILES.add(str(Path(path)))
    return ancient(str(Path(path)))


def of_run(path, unless=None):
    """An input function for a file of this run, or of the baseline if they share it.

    If the config key `unless` names a user's table, that stands in for it.
    """

    def file(wildcards):
        run = run_of(wildcards)
        if unless and setting(run, unless):
            return given(setting(run, unless))
        shared = is_shared(path, RUNS[run], SETTINGS)
        return f"results/{BASELINE if shared else run}/{path}"

    return file


def dataset(path):
    """The checked copy of a published file, by its path in the data folder."""
    if path not in DATASETS:
        raise WorkflowError(f"{path} is not a known data set: {', '.join(DATASETS)}")
    return f"{RESULTS}/downloads/{path}"


def reported(path, topic, title, caption=None):
    """Mark an output for the report; its caption is workflow/report/<stem>.rst."""
    caption = ROOT / "workflow" / "report" / f"{caption or Path(path).stem}.rst"
    return report(
        path,
        caption=str(caption),
        category=f"{TOPICS.index(topic) + 1}. {topic}",  # The menu is sorted by name.
        labels={"item": f"{title} ({{run}})" if "{run}" in path else title},
    )


def figure(name, topic, title, caption=None):
    """The outputs of one figure: a PNG for the report, then the other formats."""
    stem = f"{RESULTS}/figures/{name}"
    others = [f"{stem}.{suffix}" for suffix in SETTINGS.figures.also]
    return [reported(f"{stem}.png", topic, title, caption), *others]


def table(name, topic, title):
    """The outputs of one table: CSV for the report, and LaTeX."""
    stem = f"{RESULTS}/tables/{name}"
    return [reported(f"{stem}.csv", topic, title), f"{stem}.tex"]


def megabytes(paths):
    return sum(os.path.getsize(path) for path in paths if os.path.isfile(path)) / 2**20


def threads_for(name):
    """Two threads if that input is large. Else they would idle through the imports."""
    return lambda wildcards, input: 1 + (megabytes([input[name]]) > 20)


def grows(base, per_input_mb=0, **more_per_mb):
    """A resource that grows with the size of the input, and with each attempt.

    `base` may be a function of the wildcards, and `more_per_mb` adds to the rate for
    the inputs named. Within a group, an input that is still to be made counts as empty.
    """

    def amount(wildcards, input, attempt):
        total = base(wildcards) if callable(base) else base
        total += per_input_mb * megabytes(input)
        total += sum(rate * megabytes([input[n]]) for n, rate in more_per_mb.items())
        return math.ceil(attempt * total)

    return amount
