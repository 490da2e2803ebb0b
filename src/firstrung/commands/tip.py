"""`firstrung tip`."""

from typing import Any

import click

from firstrung.branch.typical import DENSITY
from firstrung.commands.options import (
    check_figure,
    column_option,
    figure_option,
    fix_option,
    json_option,
)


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
@fix_option
@click.option(
    "--density",
    default=DENSITY,
    metavar="LAW",
    help="The density law: exponential, two-component or disc-halo.",
)
@click.option(
    "--fit-offset", is_flag=True, help="Fit a parallax offset too, as a diagnostic."
)
@click.option(
    "--check",
    is_flag=True,
    help="Test the goodness of fit on mocks. --figure does too.",
)
@column_option
@figure_option
@json_option
def tip(
    table: str,
    mag_range: tuple[float, float] | None,
    abs_range: tuple[float, float] | None,
    check: bool,
    columns: dict[str, str],
    figure: str | None,
    as_json: bool,
    **model: Any,
) -> None:
    """Fit the tip to a TABLE of field giants (Li, Casertano & Riess 2022).

    The parameters are tip, alpha, beta, gamma and scale_height (kpc). The exit status
    is not zero if the fit gives no tip.
    """
    from firstrung.files import to_json
    from firstrung.tip.field.fit import fit_giants
    from firstrung.tip.field.giants import load_giants

    check_figure(figure, table)
    giants = load_giants(table, mag_range, abs_range, columns=columns)
    fit = fit_giants(giants, **model)
    bins = None
    if (check or figure) and fit.usable:
        from firstrung.tip.field.goodness import goodness_of_fit, with_goodness

        goodness = goodness_of_fit(giants, fit)
        fit, bins = with_goodness(fit, goodness), goodness.bins
    if figure:
        from firstrung.report.figures.style import save_figure, use_style
        from firstrung.report.figures.tip_diagnostic import plot_tip_diagnostic
        from firstrung.tip.field.profiles import tip_profile

        use_style()
        page = plot_tip_diagnostic(giants, fit, tip_profile(giants, fit), bins)
        save_figure(page, [figure], simulated=giants.simulated)
    click.echo(to_json(fit.to_dict()) if as_json else fit)
    fit.require_usable(table)
