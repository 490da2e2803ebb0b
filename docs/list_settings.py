"""Rewrite the tables of keys in configuration.md from the settings' own definitions."""

import json
from collections.abc import Iterator
from inspect import get_annotations
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

from firstrung.config.settings import Settings
from firstrung.settings import Section
from firstrung.tip.calibration.settings import Belief

PAGE = Path(__file__).with_name("configuration.md")
MARK = "<!-- Written by list_settings.py from here on. -->\n"


def sections_in(annotation: Any) -> list[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return [annotation]
    return [found for part in get_args(annotation) for found in sections_in(part)]


def choices_in(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    parts = () if get_origin(annotation) is dict else get_args(annotation)
    return [found for part in parts for found in choices_in(part)]


def rows(section: type[Section], prefix: str, seen: dict[Any, str]) -> Iterator[str]:
    """A key that several sections share is listed once, and then referred to."""
    shared: dict[str, list[str]] = {}
    for name, field in section.model_fields.items():
        owner = next(c for c in section.__mro__ if name in get_annotations(c))
        if (first := seen.setdefault((owner, name), prefix)) != prefix:
            shared.setdefault(first, []).append(f"`{name}`")
            continue
        inner = sections_in(field.annotation)
        if field.description or not inner:
            yield row(prefix + name, field)
        if isinstance(field.default, Belief):
            continue
        for nested in inner:
            plain = nested in (field.annotation, *get_args(field.annotation)[:1])
            listed = "tuple" in str(field.annotation)
            step = "[]." if listed else "." if plain else ".<name>."
            yield from rows(nested, prefix + name + step, seen)
    for first, names in shared.items():
        yield f"| `{prefix}…` | | As in `{first[:-1]}`: {', '.join(names)} |"


def row(key: str, field: Any) -> str:
    meaning = " ".join((field.description or "").split()).replace("|", r"\|")
    choices = choices_in(field.annotation)
    if {c for c in choices if f"`{c}`" not in meaning and c != field.default}:
        meaning += f" Choices: {', '.join(f'`{choice}`' for choice in choices)}."
    if field.is_required():
        default = "required"
    elif isinstance(belief := field.default, Belief):
        default = f"`{{mean: {belief.mean}, error: {belief.error}}}`"
        meaning += f" Source: {belief.source}."
    elif isinstance(field.default, Section) and not field.default.model_fields_set:
        default = ""
    else:
        default = f"`{json.dumps(to_jsonable_python(field.default))}`"
    return f"| `{key}` | {default} | {meaning} |"


def page() -> str:
    groups: dict[str, list[str]] = {}
    for line in rows(Settings, "", {}):
        key = line.split("`")[1].replace("[", ".")
        group = key.split(".")[0] if "." in key or key == "scenarios" else "top level"
        groups.setdefault(group, []).append(line)
    header = "| Key | Default | Meaning |\n|---|---|---|\n"
    tables = (f"\n## {n}\n\n{header}" + "\n".join(r) + "\n" for n, r in groups.items())
    return PAGE.read_text().split(MARK)[0] + MARK + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page())
