"""Options that several commands share."""

import math
from collections.abc import Callable
from typing import Any

import click


def assignments(convert: Callable[[str], Any]) -> Callable[..., dict[str, Any]]:
    """A callback that turns repeated NAME=VALUE options into a dictionary."""

    def parse(
        context: click.Context, option: click.Parameter, texts: tuple[str, ...]
    ) -> dict[str, Any]:
        pairs = {}
        for text in texts:
            name, _, value = (part.strip() for part in text.partition("="))
            if not name or not value:
                raise click.BadParameter(f"{text!r} is not {option.metavar}")
            if name in pairs:
                raise click.BadParameter(f"{name} is given twice")
            try:
                pairs[name] = convert(value)
            except ValueError:
                raise click.BadParameter(f"{text!r} is not {option.metavar}") from None
        return pairs

    return parse


def number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def _figure_path(
    context: click.Context, option: click.Parameter, path: str | None
) -> str | None:
    if path and not path.endswith((".png", ".pdf", ".svg")):
        raise click.BadParameter(f"{path} does not end in .png, .pdf or .svg")
    return path


column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=COLUMN",
    callback=assignments(str),
    help="Take NAME from the table's COLUMN, as in mag=I. Repeatable.",
)
fix_option = click.option(
    "--fix",
    "fixed",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments(number),
    help="Hold a parameter fixed. Repeatable. What is not fixed is fitted.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as JSON, and only that."
)
figure_option = click.option(
    "--figure",
    type=click.Path(dir_okay=False),
    callback=_figure_path,
    help="Write a one-page diagnostic figure here (.png, .pdf or .svg).",
)
