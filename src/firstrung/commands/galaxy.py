"""`firstrung galaxy`."""

from typing import TYPE_CHECKING, Any

import click

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.commands.options import (
    assignments,
    check_figure,
    column_option,
    figure_option,
    fix_option,
    json_option,
    number,
)
from firstrung.tip.galaxy.settings import FieldSettings

if TYPE_CHECKING:
    from firstrung.tip.result import GalaxyFit

_PRIORS = " ".join(f"{n}={mean},{width}" for n, (mean, width) in SLOPE_PRIORS.items())


def _mean_and_width(text: str) -> tuple[float, float]:
    mean, width = map(number, text.split(","))
    return mean, width


def _field_option(name: str, **form: Any) -> Any:
    field, flag = FieldSettings.model_fields[name], f"--{name.replace('_', '-')}"
    return click.option(flag, default=field.default, help=field.description, **form)


@click.command()
@click.argument("table")
@_field_option("guess", type=number, metavar="MAG")
@_field_option("colour_range", type=(float, float), metavar="LO HI")
@_field_option("window", metavar="MAG")
@_field_option("extinction", metavar="MAG")
@_field_option("reddening", metavar="MAG")
@click.option(
    "--artificial-stars",
    metavar="TABLE",
    help="Take completeness, bias and scatter from its mag_in and mag_out.",
)
@fix_option
@click.option(
    "--slopes",
    type=click.Choice(["guarded", "prior", "free"]),
    default="guarded",
    help="Fit alpha and gamma under priors that are narrowed if the tip leaves the "
    "edge; under the priors as they are; or with none.",
)
@click.option(
    "--prior",
    "priors",
    multiple=True,
    metavar="NAME=MEAN,SIGMA",
    callback=assignments(_mean_and_width),
    help=f"A Gaussian prior. Repeatable.  [default: {_PRIORS}]",
)
@click.option(
    "--bootstrap",
    type=int,
    metavar="N",
    help="Also give intervals from N resamplings.  [default: 100 if the fit is poor]",
)
@click.option(
    "--calibration",
    type=(float, float),
    metavar="M ERROR",
    help="The tip's absolute magnitude, for the distance.",
)
@column_option
@json_option
@figure_option
def galaxy(
    table: str,
    slopes: str,
    priors: dict[str, tuple[float, float]],
    fixed: dict[str, float],
    bootstrap: int | None,
    calibration: tuple[float, float] | None,
    as_json: bool,
    figure: str | None,
    **options: Any,
) -> None:
    """Fit the tip of the red giant branch in one galaxy.

    TABLE holds its stars' I or F814W magnitudes and errors. The parameters are tip,
    alpha, beta and gamma.
    """
    from firstrung.files import to_json
    from firstrung.tip.galaxy.fit import fit_photometry
    from firstrung.tip.galaxy.stars import prepare_photometry

    check_figure(figure, table, options["artificial_stars"])
    photometry = prepare_photometry(table, **options)
    fit = fit_photometry(
        photometry,
        priors=priors if slopes == "free" else {**SLOPE_PRIORS, **priors},
        stay_on_edge=slopes == "guarded",
        fixed=fixed,
        bootstrap=bootstrap,
    ).require_usable(table)
    if calibration:
        fit = fit.with_distance(*calibration)
    if figure:
        from firstrung.report.figures.galaxy import plot_galaxy
        from firstrung.report.figures.style import save_figure, use_style

        use_style()
        save_figure(plot_galaxy(photometry, fit), [figure], simulated=fit.simulated)
    click.echo(to_json(fit.to_dict()) if as_json else f"{fit}\n{_checks(fit)}")


def _checks(fit: "GalaxyFit") -> str:
    (low, high), tip = fit.window, fit.cautious_tip
    lines = [
        f"Window {low:.2f} to {high:.2f} mag; Sobel edge {fit.sobel_edge:.2f}; "
        f"contrast {fit.contrast:.1f}"
    ]
    for name, spread in fit.bootstrap.parameters.items() if fit.bootstrap else ():
        lines.append(f"Bootstrap: {name} {spread.lower:.4f} to {spread.upper:.4f}")
    if fit.resampled_tip:
        lines.append(
            f"Tip, spanning both: {tip.value:.3f} ({tip.lower:.3f} to {tip.upper:.3f})"
        )
    if modulus := fit.distance_modulus:
        dust = "" if fit.extinction else ", with no correction for extinction"
        lines.append(
            f"Distance modulus {modulus.value:.3f} ({modulus.lower:.3f} to "
            f"{modulus.upper:.3f}), or {fit.megaparsecs:.3g} Mpc{dust}"
        )
    return "\n".join(lines)
