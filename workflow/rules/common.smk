# What every rule is made from. docs/architecture.md shows how to add one.

import hashlib
import json
import math
import os
import re
import shlex
import sys
from contextlib import suppress
from functools import reduce

from pydantic_core import to_jsonable_python
from snakemake.iocontainers import Wildcards
from snakemake.settings.types import DeploymentMethod

from firstrung.config.settings import load_runs
from firstrung.errors import InputError
from firstrung.sources import PACKAGE, digest


def config_at_start():
    """Jobs on a cluster read the files afresh, and these may have been edited since."""
    if workflow.is_main_process:
        os.environ.pop("FIRSTRUNG_CONFIG", None)
    text = os.environ.setdefault("FIRSTRUNG_CONFIG", json.dumps(config, default=str))
    return json.loads(text)


def checked_runs():
    try:
        return load_runs(config_at_start())
    except InputError as error:
        raise WorkflowError(str(error)) from None


# A run is the baseline or a scenario, named by its folder under results/.
RUNS = checked_runs()
BASELINE = next(iter(RUNS))
SETTINGS = RUNS[BASELINE]
RESULTS = f"results/{BASELINE}"
STATE = Path(".snakemake", "firstrung")

# Each stage adds the files that it always makes, and its lines of the summary.
TARGETS = []
COMPARISONS = []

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


wildcard_constraints:
    run="|".join(map(re.escape, RUNS)),


def run_of(wildcards):
    return wildcards.get("run", BASELINE)


def setting(run, key):
    """The value of a dotted config key, such as "tip.betas", as plain data."""
    return to_jsonable_python(reduce(getattr, key.split("."), RUNS[run]))


def short_hash(text):
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def environment(name):
    """The file envs/<name>.yaml, with any braces in its path escaped."""
    return re.sub("([{}])", r"\1\1", str(ROOT / "envs" / f"{name}.yaml"))


def interpreter():
    if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
        return ["python", "-s"]  # Packages under ~/.local would hide the pinned ones.
    return [sys.executable]


def script(name, *keys, download=False, **derived):
    """The params of a rule that runs `main` of scripts/<name>.py.

    The script sees the config `keys`, by their last part, and each `derived` value
    (plain data, or a function of the wildcards). The rule reruns when any of these
    changes; and, unless it is a `download`, when the script or a module that it
    imports does.
    """
    names = [*(key.split(".")[-1] for key in keys), *derived]
    assert len(set(names)) == len(names), f"{name}: two settings have one name"

    def settings(wildcards):
        values = [setting(run_of(wildcards), key) for key in keys]
        values += [one(wildcards) if callable(one) else one for one in derived.values()]
        return json.dumps(to_jsonable_python(dict(zip(names, values))), sort_keys=True)

    def command(wildcards, input, output):
        log = getattr(rules, name).log[0].format(**wildcards)
        job = {
            "library": str(PACKAGE),
            "log": log,
            "status": str(STATE / "jobs" / BASELINE / short_hash(log)),
            "input": dict(input.items()),
            "output": dict(output.items()),
            "wildcards": dict(wildcards.items()),
            "settings": json.loads(settings(wildcards)),
        }
        launcher = str(ROOT / "scripts" / "_job.py")
        return shlex.join([*interpreter(), launcher, name, json.dumps(job)])

    code = "" if download else digest(ROOT / "scripts" / f"{name}.py")
    return {"settings": settings, "code": code, "command": command}


def given(path):
    """An input for a file that the workflow does not make; none, if there is no `path`.

    Snakemake takes {braces} and <brackets> in a path for variables, and has no escape
    for them. Such a file is reached through a link.
    """
    if not path:
        return []
    if not re.search("[{}<>]", str(path)):
        return str(path)
    file = Path(path).absolute()
    if not file.exists():
        raise WorkflowError(f"{path}: no such file")
    link = STATE / "links" / short_hash(file) / re.sub("[{}<>]", "_", file.name)
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(file)
    return str(link)


def recipe(source, values):
    """All that decides what a job of `source` makes, which is its settings and inputs."""
    wildcards = Wildcards(fromdict=values)
    inputs = [
        part(wildcards) if callable(part) else part.replace("{run}", values["run"])
        for part in source.input
    ]
    return source.params.settings(wildcards), inputs


def same_as_baseline(source, values):
    wanted = recipe(source, values)
    try:
        return wanted == recipe(source, values | {"run": BASELINE})
    except KeyError:  # The baseline has no such job, as for a scenario's own galaxy.
        return False


def upstream(source, name=None, unless=None, **fixed):
    """An input function for an output of the rule `source`.

    A scenario that changes nothing behind that output shares the baseline's. If the
    config key `unless` names a user's table, that stands in for it.
    """
    pattern = source.output[name or 0]

    def path(wildcards):
        run = run_of(wildcards)
        if unless and setting(run, unless):
            return given(setting(run, unless))
        values = {**dict(wildcards.items()), **fixed, "run": run}
        if run != BASELINE and same_as_baseline(source, values):
            values["run"] = BASELINE
        return expand(pattern, **values)[0]

    return path


def choose(key, **options):
    """An input function that follows the option which the config `key` names."""

    def path(wildcards):
        option = options[setting(run_of(wildcards), key)]
        return option(wildcards) if callable(option) else option

    return path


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
