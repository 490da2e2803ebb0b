"""`firstrung galaxy`."""

from typing import TYPE_CHECKING, Any

import click

from firstrung.commands.options import (
    assignments,
    column_option,
    figure_option,
    fix_option,
    json_option,
    number,
)

if TYPE_CHECKING:
    from firstrung.fitting.result import Estimate


def _mean_and_width(text: str) -> tuple[float, float]:
    mean, width = map(number, text.split(","))
    return mean, width


@click.command()
@click.argument("table")
@click.option(
    "--guess",
    type=number,
    metavar="MAG",
    help="The tip, to within 0.5 mag. Without it the whole table is searched.",
)
@click.option(
    "--colour-range",
    type=(float, float),
    metavar="LO HI",
    help="Keep only the stars between these colours.",
)
@click.option(
    "--window",
    default=1.0,
    metavar="MAG",
    help="Fit the stars within this many magnitudes of the tip.",
)
@click.option(
    "--extinction", default=0.0, metavar="MAG", help="Subtract this from magnitudes."
)
@click.option(
    "--reddening", default=0.0, metavar="MAG", help="Subtract this from colours."
)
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
    help="A Gaussian prior. Repeatable.  [default: alpha=0.3,0.07 gamma=0.3,0.2]",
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
    from firstrung.tip.galaxy.fit import (
        SLOPE_PRIORS,
        cautious_tip,
        fit_photometry,
        with_distance,
    )
    from firstrung.tip.galaxy.stars import prepare_photometry

    fitting = {
        name: options.pop(name) for name in ("guess", "window", "fixed", "bootstrap")
    }
    photometry = prepare_photometry(table, **options)
    fit = fit_photometry(
        photometry,
        priors=priors if slopes == "free" else {**SLOPE_PRIORS, **priors},
        stay_on_edge=slopes == "guarded",
        **fitting,
    ).require_usable(table)
    if calibration:
        fit = with_distance(fit, *calibration)
    if figure:
        from firstrung.report.figures.galaxy import plot_galaxy
        from firstrung.report.figures.style import save_figure, use_style

        use_style()
        save_figure(plot_galaxy(photometry, fit), [figure], simulated=fit.simulated)
    if as_json:
        click.echo(to_json(fit.to_dict()))
    else:
        click.echo(f"{fit}\n{_checks(fit.details, cautious_tip(fit))}")


def _checks(details: dict[str, Any], tip: "Estimate") -> str:
    lines = [
        "Window {:.2f} to {:.2f} mag; Sobel edge {sobel_edge:.2f}; "
        "contrast {contrast:.1f}".format(*details["window"], **details)
    ]
    for name, spread in details.get("bootstrap", {}).get("parameters", {}).items():
        lines.append(
            f"Bootstrap: {name} {spread['lower']:.4f} to {spread['upper']:.4f}"
        )
    if "bootstrap" in details and not tip.fixed:
        lines.append(
            f"Tip, spanning both: {tip.value:.3f} ({tip.lower:.3f} to {tip.upper:.3f})"
        )
    if modulus := details.get("distance_modulus"):
        dust = "" if details["extinction"] else ", with no correction for extinction"
        lines.append(
            f"Distance modulus {modulus['value']:.3f} ({modulus['lower']:.3f} to "
            f"{modulus['upper']:.3f}), or {details['megaparsecs']:.3g} Mpc{dust}"
        )
    return "\n".join(lines)
