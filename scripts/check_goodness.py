"""Goodness of fit of the paper's model and of the calibration's."""

import pandas as pd
from _log import start_log

from firstrung.tables.write import write_table
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.field.goodness import goodness_of_fit
from firstrung.tip.field.result import FieldFit

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    fits = [FieldFit.load(snakemake.input.free)]
    if snakemake.input.calibration:
        fits.append(Calibration.load(snakemake.input.calibration).fit)
    mocks, seed = settings["goodness_mocks"], settings["seed"]
    tables = []
    for fit in fits:
        goodness = goodness_of_fit(snakemake.input.giants, fit, mocks=mocks, seed=seed)
        overall = {"p_all": goodness.p_values["all"], "rejected": goodness.rejected}
        tables.append(
            goodness.bins.assign(model=fit.model, mocks=goodness.mocks, **overall)
        )
    write_table(pd.concat(tables), snakemake.output.bins)
