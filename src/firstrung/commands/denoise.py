"""`firstrung denoise`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from firstrung.commands.options import assignments, column_option, figure_option, number

if TYPE_CHECKING:
    from firstrung.denoise.pipeline import Denoised


def _or_auto(kind: click.ParamType) -> Callable[..., Any]:
    def parse(context: click.Context, option: click.Parameter, text: str | None) -> Any:
        if text is None or text.lower() == "auto":
            return text and "auto"
        return kind.convert(text, option, context)

    return parse


_FILE = click.Path(dir_okay=False)


@click.command()
@click.argument("table", type=_FILE)
@click.option(
    "--out", required=True, type=_FILE, help="The result: .parquet, .fits or .csv."
)
@click.option(
    "--components",
    metavar="K|auto",
    callback=_or_auto(click.IntRange(1, 2048)),
    help="The most Gaussians in the prior; auto chooses by held-out likelihood.  "
    "[default: 128]",
)
@click.option(
    "--error-scale",
    metavar="FACTOR|auto",
    callback=_or_auto(click.FloatRange(0.01, 100)),
    help="Multiply the parallax errors; auto estimates the factor.  "
    "[default: 1, or the prior's]",
)
@click.option(
    "--error-floor",
    type=click.FloatRange(0, 100),
    metavar="MAS",
    help="Then add this in quadrature.  [default: 0, or the prior's]",
)
@click.option("--proper-motion", is_flag=True, help="Also learn from proper motions.")
@click.option(
    "--context",
    is_flag=True,
    help="Also learn from apparent magnitude and Galactic latitude. The prior then "
    "suits this survey alone.",
)
@click.option(
    "--extra-colour",
    "extra_colours",
    multiple=True,
    metavar="COLUMN",
    help="Also learn from this colour, or from two bands, as in J-H. Repeatable.",
)
@click.option(
    "--paper",
    is_flag=True,
    help="Anderson et al.'s diagonal noise, no regulariser, and 0.01 to 100 mas.",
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
    "--dust-rounds",
    type=click.IntRange(1, 100),
    default=10,
    help="How many times to read the map and refit.",
)
@click.option(
    "--extinction",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments(number),
    help="Of mag or a colour, per unit of reddening. Known for V, I, J and Ks.",
)
@click.option("--samples", default=0, help="Add this many posterior draws as columns.")
@click.option("--pdfs", type=_FILE, help="Write every posterior's PDF here, as HDF5.")
@figure_option
@click.option("--seed", type=click.IntRange(min=0), default=0)
def denoise(
    table: str, out: str, save_prior: str | None, figure: str | None, **options: Any
) -> None:
    """De-noise TABLE's parallaxes with a prior learnt from its own stars.

    TABLE needs parallax, parallax_error, mag and colour, or a catalogue's own names
    for them. Every row is written, in order; `flag` says why one was not de-noised.
    """
    from firstrung.denoise.pipeline import check_outputs, denoise_file
    from firstrung.denoise.prior.stored import write_prior

    inputs = [table, options["prior"], options["dust_map"]]
    check_outputs(inputs, [out, save_prior, figure, options["pdfs"]])
    result = denoise_file(table, out, progress=True, **options)
    if save_prior:
        write_prior(result.prior, save_prior)
    if figure:
        from firstrung.report.figures.denoise_diagnostic import plot_diagnostic
        from firstrung.report.figures.style import save_figure, use_style

        use_style()
        page = plot_diagnostic(result, Path(table).name)
        save_figure(page, [figure], simulated=bool(result.table.attrs.get("simulated")))
    click.echo(_describe(result, out))


def _describe(result: "Denoised", out: str) -> str:
    prior, flags = result.prior, dict(result.flags)
    stars = result.table[result.table["flag"] == ""]
    axes = (prior.features.bands.get(axis, axis) for axis in prior.features.axes)
    size = f"{len(prior.mixture) // prior.fits} components"
    if prior.fits > 1:
        size = f"the average of {prior.fits} fits of {size}"
    lines = [
        f"{out}: {sum(flags.values()):,} rows, {flags.pop('', 0):,} de-noised",
        *(f"  {flag}: {count:,}" for flag, count in sorted(flags.items())),
        f"Prior: {size} in {', '.join(axes)}"
        + (f", from {prior.support.stars:,} stars" if prior.support else ""),
    ]
    if prior.errors.scale != 1 or prior.errors.floor:
        errors = prior.errors
        lines.append(
            f"Parallax errors: scale {errors.scale:g}, floor {errors.floor:g} mas"
        )
    if len(stars):
        error = prior.errors.applied_to(stars["parallax_error"].to_numpy(float))
        gain = (error / stars["parallax_std"]).median()
        lines.append(
            f"Median gain in precision: {gain:.2f}; "
            f"multimodal: {stars['multimodal'].mean():.1%}"
        )
    if result.table.attrs.get("simulated"):
        lines.append("SIMULATED DATA")
    return "\n".join(lines)
