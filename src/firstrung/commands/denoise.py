"""`firstrung denoise`."""

import click

denoise = click.Command("denoise")
