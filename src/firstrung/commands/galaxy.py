"""`firstrung galaxy`."""

import click

galaxy = click.Command("galaxy")
