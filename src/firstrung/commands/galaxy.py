"""`firstrung galaxy`."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from firstrung.branch.typical import SLOPE_PRIORS
from firstrung.commands.options import (
    assignments,
    column_option,
    figure_option,
    fix_option,
    json_option,
    number,
)
from firstrung.errors import FitError
from firstrung.files import check_outputs, to_json
from firstrung.tip.galaxy.bands import COLOUR_OF_BAND

if TYPE_CHECKING:
    from firstrung.tip.galaxy.fit import Examination
    from firstrung.tip.galaxy.result import GalaxyFit
    from firstrung.tip.galaxy.zero_point import ZeroPoint

_PRIORS = " ".join(f"{n}={mean},{width}" for n, (mean, width) in SLOPE_PRIORS.items())


def _mean_and_width(text: str) -> tuple[float, float]:
    mean, width = map(number, text.split(","))
    return mean, width


class _FieldOption(click.Option):
    """Its default and its help are those of `FieldSettings`, which is slow to load."""

    def _field(self) -> Any:
        from firstrung.tip.galaxy.settings import FieldSettings

        return FieldSettings.model_fields[str(self.name)]

    def get_default(self, ctx: click.Context, call: bool = True) -> Any:
        return self._field().default

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = self._field().description
        return super().get_help_record(ctx)


def _field_option(name: str, **form: Any) -> Any:
    return click.option(f"--{name.replace('_', '-')}", cls=_FieldOption, **form)


@click.command()
@click.argument("tables", nargs=-1, required=True, metavar="TABLE...")
@_field_option("guess", type=number, metavar="MAG")
@_field_option(
    "blue_band", type=click.Choice(list(COLOUR_OF_BAND), case_sensitive=False)
)
@_field_option("colour_range", type=(float, float), metavar="LO HI")
@_field_option("window", type=number, metavar="MAG")
@_field_option("extinction", type=number, metavar="MAG")
@_field_option("reddening", type=number, metavar="MAG")
@click.option(
    "--position",
    type=(float, float),
    metavar="RA DEC",
    help="Look up the extinction and the reddening here, in degrees, on the SFD map.",
)
@_field_option("max_sharpness", type=number, metavar="SIZE")
@_field_option("max_crowding", type=number, metavar="MAG")
@_field_option("min_snr", type=number, metavar="RATIO")
@click.option(
    "--mask",
    type=(float, float, float, click.Choice(["arcmin", "pixel"])),
    metavar="RA DEC RADIUS UNIT",
    help="Leave out the stars within RADIUS arcmin of RA DEC; or, with the unit "
    "pixel, of X Y.",
)
@click.option(
    "--mask-shape",
    type=(float, float),
    metavar="RATIO ANGLE",
    help="Make the mask an ellipse of this axis ratio and position angle.",
)
@_field_option("mask_young", type=number, metavar="SHARE")
@click.option(
    "--artificial-stars",
    multiple=True,
    metavar="TABLE",
    help="Take completeness, bias and scatter from its mag_in and mag_out, or from "
    "DOLPHOT's. Give one for each table, in their order.",
)
@click.option(
    "--zero-point",
    metavar="NAME",
    help="For the distance: jang-lee, rizzi, or a run's tip/calibration.json.",
)
@click.option(
    "--anchor",
    type=(str, float, float),
    metavar="FIT MODULUS ERROR",
    help="Take the zero point from the --json of a galaxy whose modulus is known.",
)
@click.option(
    "--calibration",
    type=(float, float),
    metavar="M ERROR",
    help="Take this for the tip's absolute magnitude.",
)
@click.option(
    "--model",
    type=click.Choice(["diagram", "paper"]),
    help="Fit colours and magnitudes, or the paper's power laws to magnitudes alone.  "
    "[default: diagram; paper if the tip or both slopes are fixed]",
)
@fix_option
@click.option(
    "--slopes",
    type=click.Choice(["guarded", "prior", "free"]),
    default="guarded",
    help="Fit alpha and gamma in the default model; or in the paper's, under the "
    "priors or with none.",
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
    "--bootstrap", type=int, metavar="N", help="Also give intervals from N resamplings."
)
@column_option
@json_option
@figure_option
def galaxy(
    tables: tuple[str, ...],
    artificial_stars: tuple[str, ...],
    position: tuple[float, float] | None,
    mask: tuple[float, float, float, Any] | None,
    mask_shape: tuple[float, float] | None,
    zero_point: str | None,
    anchor: tuple[str, float, float] | None,
    slopes: str,
    priors: dict[str, tuple[float, float]],
    as_json: bool,
    figure: str | None,
    **options: Any,
) -> None:
    """Measure the tip of the red giant branch in one galaxy.

    Each TABLE is one of its fields: the stars' I, F814W or F090W magnitudes and errors,
    and best a colour. The parameters are tip, alpha, beta and gamma.
    """
    from firstrung.tip.galaxy.fit import examine_galaxy
    from firstrung.tip.galaxy.settings import Mask

    check_outputs(
        [*tables, *artificial_stars, zero_point, anchor and anchor[0]], [figure]
    )
    if len(artificial_stars) not in (0, len(tables)):
        raise click.UsageError("give --artificial-stars once for each table")
    if mask_shape and not mask:
        raise click.UsageError("--mask-shape needs --mask")
    if mask:
        ratio, angle = mask_shape or (1, 0)
        options["mask"] = Mask(
            centre=mask[:2], radius=mask[2], unit=mask[3], axis_ratio=ratio, angle=angle
        )
    options["ra"], options["dec"] = position or (None, None)
    examined = examine_galaxy(
        [
            (table, {"artificial_stars": own})
            for table, own in zip_longest(tables, artificial_stars)
        ],
        zero_point=_zero_point(zero_point, anchor),
        priors=priors if slopes == "free" else {**SLOPE_PRIORS, **priors},
        stay_on_edge=slopes == "guarded",
        **options,
    )
    try:
        fit = examined.fit().require_usable(tables[0])
    except FitError:
        if figure and examined.results:
            _draw(figure, examined, None)
        raise
    if figure:
        _draw(figure, examined, fit)
    click.echo(
        to_json(fit.to_dict())
        if as_json
        else "\n".join([str(fit), *_checks(fit), *_distance(fit)])
    )


def _zero_point(
    name: str | None, anchor: tuple[str, float, float] | None
) -> "ZeroPoint | None":
    from firstrung.tip.calibration.result import Calibration
    from firstrung.tip.galaxy.result import GalaxyFit
    from firstrung.tip.galaxy.zero_point import ZeroPoint

    if name and anchor:
        raise click.UsageError("give --zero-point or --anchor, and not both")
    if anchor:
        return ZeroPoint.anchor(
            GalaxyFit.load(anchor[0]), *anchor[1:], Path(anchor[0]).stem
        )
    if name and Path(name).suffix:
        return ZeroPoint.milky_way(Calibration.load(name))
    return ZeroPoint.published(name.lower()) if name else None


def _draw(path: str, examined: "Examination", fit: "GalaxyFit | None") -> None:
    from firstrung.report.figures.style import save_figure, use_style

    use_style()
    if fit and fit.model == "paper" and (photometry := examined.photometries[0]):
        from firstrung.report.figures.galaxy import plot_galaxy

        save_figure(plot_galaxy(photometry, fit), [path], simulated=fit.simulated)
        return
    from firstrung.report.figures.galaxy_fields import plot_fields

    simulated = any(result.simulated for result in examined.results)
    save_figure(
        plot_fields(examined.photometries, examined.results),
        [path],
        simulated=simulated,
    )


def _checks(fit: "GalaxyFit") -> Iterator[str]:
    (low, high), tip, bands = fit.window, fit.cautious_tip, fit.bands or {}
    if fit.model == "paper":
        yield "This is the paper's fit, of magnitudes alone."
    if fit.colour:
        yield (
            f"The tip is that of giants whose {bands.get('colour', 'colour')} is "
            f"{fit.colour:.2f}."
        )
    for rival in fit.rivals or ():
        yield (
            f"A rival at {rival.tip:.2f} has {rival.probability:.0%} of the "
            "probability."
        )
    for row in fit.fields or ():
        own = f"{row.tip.value:.3f} ± {row.tip.error:.3f}" if row.tip else row.reason
        yield (
            f"{row.source}: {own}; "
            f"{'an OUTLIER, with ' * row.outlier}{row.weight:.0%} of the weight"
        )
    if not fit.fields:
        yield (
            f"Window {low:.2f} to {high:.2f} mag; Sobel edge {fit.sobel_edge:.2f}; "
            f"contrast {fit.contrast:.1f}"
        )
    for name, spread in fit.bootstrap.parameters.items() if fit.bootstrap else ():
        yield f"Bootstrap: {name} {spread.lower:.4f} to {spread.upper:.4f}"
    if fit.resampled_tip:
        yield (
            f"Tip, spanning both: {tip.value:.3f} ({tip.lower:.3f} to {tip.upper:.3f})"
        )


def _distance(fit: "GalaxyFit") -> Iterator[str]:
    if fit.extinction:
        yield f"Magnitudes are corrected for an extinction of {fit.extinction:.3f}."
    if fit.zero_point and fit.calibration:
        yield (
            f"Zero point: {fit.zero_point}, {fit.calibration[0]:.3f} ± "
            f"{fit.calibration[1]:.3f}"
        )
    if modulus := fit.distance_modulus:
        dust = "" if fit.extinction else ", with no correction for extinction"
        yield (
            f"Distance modulus {modulus.value:.3f} ({modulus.lower:.3f} to "
            f"{modulus.upper:.3f}), or {fit.megaparsecs:.3g} Mpc{dust}"
        )
