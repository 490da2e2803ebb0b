"""The tip's posterior in the model of two populations, and its budget."""

from typing import Any

from _log import start_log

from firstrung.errors import FirstrungError
from firstrung.releases import BIAS, release_of
from firstrung.sample.residual import TYPICAL_RESIDUAL
from firstrung.tip.calibration.posterior import calibrate
from firstrung.tip.calibration.settings import Priors
from firstrung.tip.field.giants import Giants, load_giants


def expected_offset(giants: Giants, settings: dict[str, Any]) -> float:
    """In mas: as configured, or else Eq. 1's for stars that need it and lack it."""
    if settings["parallax_offset"]:
        return settings["parallax_offset"]
    lacking = settings["source"] == "li2023" or not settings["residual_offset"]
    if lacking and release_of(giants.stars).zero_point != BIAS:
        return TYPICAL_RESIDUAL
    return 0.0


if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    try:
        giants = load_giants(
            snakemake.input.giants,
            model="populations",
            colour_range=settings["colour_range"],
        )
        offset = expected_offset(giants, settings)
        priors = Priors(**settings["priors"])
        calibration = calibrate(giants, priors, parallax_offset=offset)
    except FirstrungError as error:
        remedy = "`tip.calibration.enabled: false` leaves the paper's recipe alone"
        raise type(error)(f"{error}; {remedy}") from None
    print(calibration.fit)
    calibration.save(snakemake.output.calibration)
