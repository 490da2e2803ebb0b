"""`firstrung run` and `firstrung init`."""

import click

run = click.Command("run")
init = click.Command("init")
