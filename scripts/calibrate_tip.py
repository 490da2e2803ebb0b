"""The tip's posterior in the model of two populations, and its budget."""

from _log import start_log

from firstrung.errors import FirstrungError
from firstrung.sample.residual import TYPICAL_RESIDUAL
from firstrung.tip.calibration.posterior import calibrate
from firstrung.tip.calibration.settings import Priors

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    lacks_eq_1 = settings["source"] == "li2023" or not settings["residual_offset"]
    offset = settings["parallax_offset"] or TYPICAL_RESIDUAL * lacks_eq_1
    try:
        calibration = calibrate(
            snakemake.input.giants,
            Priors(**settings["priors"]),
            parallax_offset=offset,
            colour_range=settings["colour_range"],
        )
    except FirstrungError as error:
        remedy = "`tip.calibration.enabled: false` leaves the paper's recipe alone"
        raise type(error)(f"{error}; {remedy}") from None
    print(calibration.fit)
    calibration.save(snakemake.output.calibration)
