# What every rule is made from. docs/architecture.md shows how to add one.

import json
import math
import os
import re
import shlex
import sys
from functools import reduce

from pydantic_core import to_jsonable_python

from firstrung.config.settings import load_runs
from firstrung.errors import InputError
from firstrung.sources import PACKAGE, digest


def checked_runs():
    try:
        return load_runs(config)
    except InputError as error:
        raise WorkflowError(str(error)) from None


# A run is the baseline or a scenario, named by its folder under results/.
RUNS = checked_runs()
BASELINE = next(iter(RUNS))
SETTINGS = RUNS[BASELINE]
RESULTS = f"results/{BASELINE}"
DATA = Path(os.environ.get("FIRSTRUNG_DATA") or "resources")

# Each stage adds the files that it always makes, and its lines of the summary.
TARGETS = []
COMPARISONS = []


wildcard_constraints:
    run="|".join(map(re.escape, RUNS)),


def run_of(wildcards):
    return wildcards.get("run", BASELINE)


def setting(run, key):
    """The value of a dotted config key, such as "tip.betas", as plain data."""
    return to_jsonable_python(reduce(getattr, key.split("."), RUNS[run]))


def script(name, *keys, download=False, **derived):
    """The params of a rule that runs `main` of scripts/<name>.py.

    The script sees the config `keys`, by their last part, and each `derived` value
    (plain data, or a function of the wildcards). The rule reruns when any of these
    changes; and, unless it is a `download`, when the script or a module that it
    imports does.
    """

    def settings(wildcards):
        values = {key.split(".")[-1]: setting(run_of(wildcards), key) for key in keys}
        for key, value in derived.items():
            values[key] = value(wildcards) if callable(value) else value
        assert len(values) == len(keys) + len(
            derived
        ), f"{name}: two settings, one name"
        return json.dumps(to_jsonable_python(values), sort_keys=True)

    def command(wildcards, input, output):
        job = {
            "library": str(PACKAGE),
            "log": getattr(rules, name).log[0].format(**wildcards),
            "input": dict(input.items()),
            "output": dict(output.items()),
            "wildcards": dict(wildcards.items()),
            "settings": json.loads(settings(wildcards)),
        }
        in_conda = workflow.deployment_settings.deployment_method
        python = "python" if in_conda else sys.executable
        return shlex.join([python, f"{ROOT}/scripts/_job.py", name, json.dumps(job)])

    settings.keys = keys
    code = "" if download else digest(ROOT / "scripts" / f"{name}.py")
    return {"settings": settings, "code": code, "command": command}


def keys_behind(rule):
    """The config keys on which a rule's output depends, through all its inputs."""
    parts = [rule.params.settings, *rule.rule.input]
    functions = (getattr(part, "callable", None) or part for part in parts)
    return {key for function in functions for key in getattr(function, "keys", ())}


def depends_on(*keys):
    """Mark an input function with the config keys (and rules) that decide its files."""

    def mark(function):
        function.keys = {
            key
            for part in keys
            for key in ([part] if isinstance(part, str) else keys_behind(part))
        }
        return function

    return mark


def upstream(rule, name=None, unless=None, **fixed):
    """An input function for an output of `rule`.

    A scenario that changes nothing behind that output shares the baseline's. If the
    config key `unless` names a user's table, that stands in for it.
    """
    pattern = rule.output[name or 0]
    keys = keys_behind(rule)

    @depends_on(rule, *filter(None, [unless]))
    def path(wildcards):
        run = run_of(wildcards)
        if unless and setting(run, unless):
            return setting(run, unless)
        if all(setting(run, key) == setting(BASELINE, key) for key in keys):
            run = BASELINE
        return expand(pattern, **{**dict(wildcards.items()), **fixed, "run": run})[0]

    return path


def choose(key, **options):
    """An input function that follows the option which the config `key` names."""
    keys = [part for option in options.values() for part in getattr(option, "keys", ())]

    @depends_on(key, *keys)
    def path(wildcards):
        option = options[setting(run_of(wildcards), key)]
        return option(wildcards) if callable(option) else option

    return path


def reported(path, topic, title, caption=None):
    """Mark an output for the report; its caption is workflow/report/<stem>.rst."""
    caption = ROOT / "workflow" / "report" / f"{caption or Path(path).stem}.rst"
    return report(path, caption=str(caption), category=topic, labels={"item": title})


def figure(name, topic, title, caption=None):
    """The outputs of one figure: a PNG for the report, then the other formats."""
    stem = f"{RESULTS}/figures/{name}"
    others = [f"{stem}.{suffix}" for suffix in SETTINGS.figures.also]
    return [reported(f"{stem}.png", topic, title, caption), *others]


def grows(base, per_input_mb):
    """A resource that grows with the size of the input, and with each attempt."""

    def amount(wildcards, input, attempt):
        return math.ceil(attempt * (base + per_input_mb * input.size_mb))

    return amount
