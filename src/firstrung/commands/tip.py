"""`firstrung tip`."""

import click

tip = click.Command("tip")
