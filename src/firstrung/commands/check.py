"""`firstrung check`."""

import logging
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from firstrung.commands.workflow import with_shipped_path
from firstrung.errors import FirstrungError, InputError

if TYPE_CHECKING:
    from firstrung.config.questions import Question
    from firstrung.config.settings import Settings

_SECONDS = 50


@click.command()
@click.argument("config", required=False)
def check(config: str | None) -> None:
    """Ask each service that a run needs one tiny question, within a minute.

    CONFIG is what you would give to `run` as --configfile. Nothing is stored. The exit
    status is 1 unless every download has a source that answers.

    \b
        firstrung check config/archives.yaml
    """
    from firstrung.config.questions import questions

    asked = questions(_runs(config))
    logging.getLogger("firstrung.archives").setLevel(logging.ERROR)  # No retries.
    faults = dict(zip(asked, _faults(asked), strict=True))
    met = {(one.need, one.settings) for one in asked if faults[one] is None}
    lacking = {}
    for one, fault in faults.items():
        # No mirror is tried after a fault that the user must mend.
        if isinstance(fault, InputError) or (one.need, one.settings) not in met:
            lacking[one.need] = verdict = "FAILED"
        else:
            verdict = "down" if fault else "ok"
        click.echo(f"{verdict:7}{one.need}: {fault or one.source}")
    if lacking:
        raise FirstrungError(f"a run cannot work without {', '.join(lacking)}")
    click.echo("A run can get all it needs." if asked else "A run needs no service.")


def _runs(config: str | None) -> list["Settings"]:
    """The configs are read and merged as Snakemake does it."""
    from snakemake.common.configfile import load_configfile
    from snakemake.exceptions import WorkflowError
    from snakemake.utils import update_config

    from firstrung.config.inputs import check_input, refuse_repeated_keys
    from firstrung.config.settings import load_runs

    merged: dict = {}
    for name in filter(None, ["config/config.yaml", config]):
        path = with_shipped_path(name)
        try:
            update_config(merged, load_configfile(path))
        except (WorkflowError, UnicodeError) as error:
            raise InputError(f"{name}: {error}") from None
        refuse_repeated_keys(path)
    results = Path("results", str(merged.get("name", "default")))
    return list(load_runs(merged, lambda file: check_input(file, results)).values())


def _faults(asked: list["Question"]) -> list[FirstrungError | None]:
    """All at once, in threads that are abandoned when the time is up."""
    from multiprocessing.pool import ThreadPool

    deadline = time.monotonic() + _SECONDS
    faults: list[FirstrungError | None] = []
    with ThreadPool(len(asked) or 1) as pool:
        answers = [pool.apply_async(one.ask) for one in asked]
        for one, answer in zip(asked, answers, strict=True):
            answer.wait(max(deadline - time.monotonic(), 0))
            try:
                if not answer.ready():
                    raise FirstrungError(f"{one.source}: no answer in {_SECONDS} s")
                answer.get()
                faults.append(None)
            except FirstrungError as error:
                faults.append(error)
    return faults
