"""`firstrung tip`."""

from functools import partial
from typing import Any

import click

from firstrung.branch.typical import DENSITY
from firstrung.commands.options import (
    column_option,
    figure_option,
    fix_option,
    json_option,
)
from firstrung.files import check_outputs, to_json


@click.command()
@click.argument("table")
@click.option(
    "--mag-range",
    type=(float, float),
    metavar="LO HI",
    help="The range of dereddened I within which the table is complete. Needed "
    "unless the table carries its selection.",
)
@click.option(
    "--abs-range",
    type=(float, float),
    metavar="LO HI",
    help="Likewise for nominal absolute magnitude.  [default: -5 -3]",
)
@click.option(
    "--model",
    type=click.Choice(["paper", "populations"]),
    default="paper",
    show_default=True,
    help="The paper's likelihood, or a thick disc and a halo with their own colours "
    "and a scale for the parallax errors. That needs V-I, and ra and dec.",
)
@click.option(
    "--colour-range",
    type=(float, float),
    metavar="LO HI",
    help="For the populations, the range of dereddened V-I within which the table is "
    "complete.  [default: up to 1.9]",
)
@click.option(
    "--max-g",
    "max_g_mag",
    type=float,
    metavar="G",
    help="For the populations, the G at which the table was cut, if it was.",
)
@fix_option
@click.option(
    "--density",
    default=DENSITY,
    metavar="LAW",
    help="The paper's density law: exponential, two-component or disc-halo.",
)
@click.option(
    "--fit-offset", is_flag=True, help="Fit a parallax offset too, as a diagnostic."
)
@click.option(
    "--check",
    is_flag=True,
    help="Test the goodness of fit more fully, on mocks. --figure does too.",
)
@column_option
@figure_option
@json_option
def tip(
    table: str,
    mag_range: tuple[float, float] | None,
    abs_range: tuple[float, float] | None,
    model: str,
    colour_range: tuple[float, float] | None,
    max_g_mag: float | None,
    check: bool,
    columns: dict[str, str],
    figure: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit the tip to a TABLE of field giants (Li, Casertano & Riess 2022).

    The parameters are tip, alpha, beta, gamma and scale_height (kpc); the populations
    add error_scale, and those of the halo and the colours. Where the stars reject the
    paper's model, the populations' tip is given too. The exit status is not zero if the
    fit gives no tip.
    """
    from firstrung.tip.field.fit import fit_giants
    from firstrung.tip.field.giants import load_giants
    from firstrung.tip.field.verdict import (
        binned_p_value,
        with_populations,
        with_verdict,
    )

    check_outputs([table], [figure])
    cuts: dict[str, Any] = {"colour_range": colour_range, "max_g_mag": max_g_mag}
    load = partial(load_giants, table, mag_range, abs_range, columns=columns, **cuts)
    giants = load(model=model)
    fit, bins = fit_giants(giants, **options), None
    if (check or figure) and fit.usable:
        from firstrung.tip.field.goodness import goodness_of_fit

        goodness = goodness_of_fit(giants, fit)
        fit = with_verdict(fit, goodness.p_values, f"from {goodness.mocks} mocks")
        bins = goodness.bins
    elif model == "paper" and fit.usable:
        p_values = {"all": binned_p_value(giants, fit)}
        fit = with_verdict(fit, p_values, "from χ² in I and nominal M")
    if model == "paper" and fit.rejected:
        fit = with_populations(fit, partial(load, model="populations"))
    if figure:
        from firstrung.report.figures.style import save_figure, use_style
        from firstrung.report.figures.tip_diagnostic import plot_tip_diagnostic
        from firstrung.tip.field.profiles import tip_profile

        use_style()
        page = plot_tip_diagnostic(giants, fit, tip_profile(giants, fit), bins)
        save_figure(page, [figure], simulated=giants.simulated)
    click.echo(to_json(fit.to_dict()) if as_json else fit)
    fit.require_usable(table)
