"""`firstrung denoise`."""

import os
from pathlib import Path
from typing import Any

import click

from firstrung.commands.options import assignments, column_option, figure_option, number

_FILE = click.Path(dir_okay=False)


def _switch(name: str, meaning: str) -> Any:
    return click.option(f"--{name}/--no-{name}", default=None, help=meaning)


@click.command()
@click.argument("tables", nargs=-1, required=True, metavar="TABLE...", type=_FILE)
@click.option(
    "--out",
    required=True,
    metavar="FILE|FOLDER",
    help="The result: a .parquet, .fits or .csv file, or a folder for a catalogue in "
    "regions.",
)
@click.option(
    "--region-stars",
    type=int,
    help="With a folder, the most stars in one region. By default two million.",
)
@click.option(
    "--release",
    metavar="edr3|dr3|dr4|other",
    help="The Gaia release whose zero point and errors apply, if the table's columns "
    "do not tell.",
)
@click.option(
    "--zero-point",
    metavar="auto|none|MAS",
    help="Subtract this from the parallaxes. By default it is Gaia's, if the table has "
    "its inputs; none says that they are corrected already.",
)
@click.option(
    "--error-scale",
    metavar="FACTOR|auto",
    help="Multiply the parallax errors by this, in place of the published and the "
    "learnt factor.",
)
@click.option(
    "--error-floor", type=float, metavar="MAS", help="Then add this in quadrature."
)
@_switch(
    "colour", "Use the colours. Like the next three, it is on if the table has them."
)
@_switch("magnitude", "Use the apparent magnitude.")
@_switch("position", "Use the position on the sky.")
@_switch(
    "proper-motion", "Use the proper motion. With --paper it is off unless asked for."
)
@click.option(
    "--extra-colour",
    "extra_colours",
    multiple=True,
    metavar="COLUMN",
    help="Also learn from this colour, or from two bands, as in J-H. Repeatable.",
)
@click.option("--paper", is_flag=True, help="Use the method of Anderson et al. (2018).")
@click.option(
    "--context", is_flag=True, help="With --paper, add magnitude and Galactic latitude."
)
@click.option(
    "--components",
    metavar="K|auto",
    help="The most Gaussians in a mixture. With --paper, auto chooses by held-out "
    "likelihood.",
)
@click.option("--save-prior", type=_FILE, help="Write the prior here, as JSON.")
@click.option("--prior", type=_FILE, help="Apply this prior, and fit none.")
@click.option(
    "--same-bands",
    is_flag=True,
    help="Vouch that --prior is in the table's bands, where names do not tell, "
    "and that the two are alike in dust.",
)
@column_option
@click.option(
    "--band",
    "bands",
    multiple=True,
    metavar="NAME=BAND",
    callback=assignments(str),
    help="Name a column's band, as in mag=Hp or colour=B-V. Repeatable.",
)
@click.option(
    "--dust-map", type=_FILE, help="Solve for reddening in this Bayestar map."
)
@click.option(
    "--dust-rounds", type=int, help="How many times to read the map and refit."
)
@click.option(
    "--extinction",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments(number),
    help="Of mag or a colour, per unit of reddening. Known for G, BP, RP, V, I, J "
    "and Ks.",
)
@click.option("--samples", type=int, help="Add this many posterior draws as columns.")
@click.option("--pdfs", type=_FILE, help="Write every posterior's PDF here, as HDF5.")
@figure_option
@click.option("--seed", type=int, help="Of the fit's random choices.")
def denoise(tables: tuple[str, ...], out: str, **options: Any) -> None:
    """Give the stars of each TABLE distances, with a prior learnt from the tables.

    They need parallaxes and their errors. Magnitudes, colours, positions and proper
    motions are used where they have them. Every row is written; `flag` says what a star
    lacked, or why its distance is in doubt.

    A FILE gets all rows and columns in order, under one prior. A FOLDER gets a Parquet
    catalogue of HEALPix regions, each with its own prior: use that for millions of
    stars. If that run is stopped, the same command goes on with it.
    """
    given = {name: value for name, value in options.items() if value is not None}
    is_folder = out.endswith(os.sep) or not Path(out).suffix or Path(out).is_dir()
    click.echo((_by_regions if is_folder else _as_one)(tables, out, **given))


def _by_regions(tables: tuple[str, ...], out: str, **options: Any) -> str:
    for name in sorted(options.keys() & {"save_prior", "figure", "pdfs"}):
        raise click.UsageError(f"--{name.replace('_', '-')} needs a file as --out")

    from firstrung.denoise.sky.run import denoise_sky
    from firstrung.report.denoise_lines import describe_sky

    return describe_sky(denoise_sky(tables, out, progress=True, **options), out)


def _as_one(
    tables: tuple[str, ...],
    out: str,
    save_prior: str | None = None,
    figure: str | None = None,
    **options: Any,
) -> str:
    if "region_stars" in options:
        raise click.UsageError("--region-stars needs a folder as --out")

    from firstrung.denoise.pipeline import denoise_file
    from firstrung.denoise.prior.stored import write_prior
    from firstrung.denoise.sky.inputs import find_tables
    from firstrung.files import check_outputs, name_of
    from firstrung.report.denoise_lines import describe_run

    tables = tuple(find_tables(tables))
    inputs = [*tables, options.get("prior"), options.get("dust_map")]
    check_outputs(inputs, [out, save_prior, figure, options.get("pdfs")])
    result = denoise_file(tables, out, progress=True, **options)
    if save_prior:
        write_prior(result.prior, save_prior)
    if figure:
        from firstrung.report.figures.denoise_diagnostic import plot_diagnostic
        from firstrung.report.figures.style import save_figure, use_style

        use_style()
        page = plot_diagnostic(result, name_of([Path(t).name for t in tables]))
        save_figure(page, [figure], simulated=bool(result.table.attrs.get("simulated")))
    return describe_run(result, out, options.get("zero_point", "auto").lower())
