"""The tip's posterior in the model of two populations, and its budget."""

from _log import start_log

from firstrung.errors import FirstrungError
from firstrung.releases import BIAS, release_of
from firstrung.sample.residual import TYPICAL_RESIDUAL
from firstrung.tip.calibration.posterior import calibrate
from firstrung.tip.calibration.settings import Priors
from firstrung.tip.field.giants import load_giants

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    try:
        giants = load_giants(
            snakemake.input.giants,
            model="populations",
            colour_range=settings["colour_range"],
        )
        left_out = settings["source"] == "li2023" or not settings["residual_offset"]
        lacks_eq_1 = left_out and release_of(giants.stars).zero_point != BIAS
        offset = settings["parallax_offset"] or TYPICAL_RESIDUAL * lacks_eq_1
        priors = Priors(**settings["priors"])
        calibration = calibrate(giants, priors, parallax_offset=offset)
    except FirstrungError as error:
        remedy = "`tip.calibration.enabled: false` leaves the paper's recipe alone"
        raise type(error)(f"{error}; {remedy}") from None
    print(calibration.fit)
    calibration.save(snakemake.output.calibration)
