"""`firstrung run` and `firstrung init`."""

import os
import sys
from pathlib import Path

import click
import platformdirs

from firstrung.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
_SHIPPED = ("config/", "workflow/profiles/")


def workflow_folder() -> Path:
    """The folder of the Snakefile: inside a wheel, or else the checkout."""
    bundled = _PACKAGE / "bundled"
    return bundled if bundled.is_dir() else _PACKAGE.parents[1]


class _PassingOn(click.Command):
    """Takes no option for its own but a lone request for help."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        wants_help = args in (["-h"], ["--help"])
        return super().parse_args(ctx, args if wants_help else ["--", *args])


@click.command(cls=_PassingOn)
@click.argument("options", nargs=-1, metavar="[SNAKEMAKE OPTIONS]...")
def run(options: tuple[str, ...]) -> None:
    """Run the workflow in this folder. Options and targets go to Snakemake.

    The shipped configs and profile are found by their usual paths, unless this folder
    has files of its own there.

    \b
        firstrung run --cores 2
        firstrung run tip --cores 2    (or sample, galaxies, denoise, sky, figures)
        firstrung run --cores 2 --configfile config/published.yaml
        firstrung run --profile workflow/profiles/slurm
        firstrung run --report report.html
    """
    snakefile = str(workflow_folder() / "Snakefile")
    # With -P, a file of the user's cannot stand in for a module of the same name.
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", snakefile]
    if not _can_write(platformdirs.user_cache_path("snakemake")):
        # Snakemake makes its cache before it reads the Snakefile.
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake", "cache").absolute())
    os.execv(sys.executable, [*command, *map(with_shipped_path, options)])


@click.command()
@click.argument("name", default="config")
def init(name: str) -> None:
    """Write a config to edit: config/config.yaml, which `run` reads by itself.

    With the NAME of another shipped config, such as published, write that one. With
    slurm, write the cluster's profile.
    """
    shipped = {path.stem: path for path in workflow_folder().glob("config/*.yaml")}
    shipped["slurm"] = workflow_folder() / "workflow/profiles/slurm/config.yaml"
    if name not in shipped:
        raise InputError(f"no config is named {name}: try {', '.join(sorted(shipped))}")
    target = shipped[name].relative_to(workflow_folder())
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as file:
            file.write(shipped[name].read_bytes())
    except FileExistsError:
        raise InputError(f"{target} exists already, and was left as it is") from None
    special = {"config": "--cores 2", "slurm": f"--profile {target.parent}"}
    options = special.get(name, f"--cores 2 --configfile {target}")
    click.echo(f"Wrote {target}. Edit it, then: firstrung run {options}")


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def with_shipped_path(argument: str) -> str:
    option, equals, value = argument.rpartition("=")
    path = value.removeprefix("./")
    shipped = workflow_folder() / path
    if path.startswith(_SHIPPED) and not Path(path).exists() and shipped.exists():
        return f"{option}{equals}{shipped}"
    return argument
