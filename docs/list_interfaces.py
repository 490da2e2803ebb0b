"""Rewrite the lists of commands, Python names and stored formats from the code."""

import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

import firstrung
from firstrung.cli import firstrung as program

MARK = "<!-- Written by list_interfaces.py from here on. -->\n"
# Public, but not imported by `firstrung` itself.
FURTHER = {
    "archives.datasets": ["fetch_dataset"],
    "archives.hipparcos": ["read_hipparcos"],
    "archives.provenance": ["read_provenance"],
    "sample.chain": ["build_sample"],
    "sample.cuts": ["Cuts", "apply_cuts"],
    "simulate.catalogues": ["simulate_catalogues"],
    "simulate.galaxy": ["Camera", "Population", "draw_field"],
    "simulate.sfd": ["write_sfd"],
    "tables.read": ["standardise", "iter_stars", "iter_rows_and_stars"],
    "tables.write": ["write_chunks", "check_output"],
    "tip.adopt": ["AdoptedTip"],
    "tip.galaxy.field": ["FieldResults"],
    "tip.result": ["Refusal"],
    "xd.stored": ["StoredXD"],
}
PUBLIC = {name: getattr(firstrung, name) for name in firstrung.__all__}
TOPICS = {
    "The tip": ("tip", "sample"),
    "De-noising": ("denoise", "xd"),
    "Tables, mocks and errors": ("tables", "simulate", "errors"),
}


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [headings, ["---" for _ in headings], *rows]
    cells = ((cell.replace("|", r"\|") for cell in line) for line in lines)
    return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in cells)


def summary(thing: Any) -> str:
    """The first paragraph of its docstring."""
    text = thing.help if isinstance(thing, click.Command) else inspect.getdoc(thing)
    return " ".join(text.split("\n\n")[0].split())


def commands() -> Iterator[str]:
    for name, command in program.commands.items():
        yield f"\n## {name}\n\n{summary(command)}\n"
        context = click.Context(command)
        options = [one for one in command.params if isinstance(one, click.Option)]
        rows = [
            (f"`{one.get_help_record(context)[0]}`", one.help.split("  [default")[0])
            for one in options
        ]
        yield table(["Option", "Meaning"], rows) if rows else ""


def public_names() -> Iterator[str]:
    folders = {name: thing.__module__.split(".")[1] for name, thing in PUBLIC.items()}
    assert set(folders.values()) <= set().union(*TOPICS.values())
    for topic, its_folders in TOPICS.items():
        names = [name for name in PUBLIC if folders[name] in its_folders]
        rows = ((f"`{name}`", summary(PUBLIC[name])) for name in names)
        yield f"\n## {topic}\n" + table(["Name", "Meaning"], rows)
    rows = (
        (f"`firstrung.{module}`", ", ".join(f"`{name}`" for name in names))
        for module, names in FURTHER.items()
    )
    yield "\n## Further names\n" + table(["Module", "Names"], rows)


def stored_formats() -> Iterator[str]:
    further = [
        resolve_name(f"firstrung.{module}:{name}")
        for module, names in FURTHER.items()
        for name in names
    ]
    kinds = [k for k in [*PUBLIC.values(), *further] if "FORMAT" in vars(k)]
    rows = ((f"`{k.FORMAT}`", str(k.FORMAT_VERSION), f"`{k.__name__}`") for k in kinds)
    yield table(["Format", "Version", "Class"], rows)


def pages() -> dict[Path, str]:
    """The text that each page should have."""
    lists = {"commands": commands, "api": public_names, "outputs": stored_formats}
    paths = {Path(__file__).with_name(f"{name}.md"): lists[name] for name in lists}
    return {
        path: path.read_text().split(MARK)[0] + MARK + "".join(parts())
        for path, parts in paths.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
