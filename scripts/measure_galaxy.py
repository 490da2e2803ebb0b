"""Each field of one galaxy by the model of its diagram. A refusal is stored too."""

from _log import start_log

from firstrung.errors import InputError
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.galaxy.field import FieldResult, FieldResults, measure_field
from firstrung.tip.galaxy.stars import prepare_photometry

if __name__ == "__main__":
    start_log(snakemake)
    calibration, results = snakemake.input.calibration, []
    shape = Calibration.load(calibration).shape if calibration else {}
    for name, files, options in snakemake.params.fields:
        tables = [snakemake.input.tables[number] for number in files]
        try:
            stars = prepare_photometry(
                *tables, source=name, dust_maps=snakemake.input.maps, **options
            )
            results.append(measure_field(stars, fixed=shape))
        except InputError as error:
            results.append(FieldResult(name, str(error).removeprefix(f"{name}: ")))
        print(name, results[-1].reason or results[-1].fit, sep="\n")
    FieldResults(results).save(snakemake.output.fields)
