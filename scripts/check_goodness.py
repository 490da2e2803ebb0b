"""Goodness of fit of the paper's model and of the calibration's."""

import pandas as pd
from _log import start_log

from firstrung.tables.write import write_table
from firstrung.tip.field.giants import load_giants
from firstrung.tip.field.goodness import goodness_of_fit
from firstrung.tip.result import FieldFit

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    giants, tables = load_giants(snakemake.input.giants), []
    mocks, seed = settings["goodness_mocks"], settings["seed"]
    for key, recipe in (("free", "the paper's model"), ("best", "the calibration")):
        fit = FieldFit.load(snakemake.input[key])
        goodness = goodness_of_fit(giants, fit, mocks=mocks, seed=seed)
        overall = {"p_all": goodness.p_values["all"], "rejected": goodness.rejected}
        model = f"{recipe} ({fit.density})"
        tables.append(goodness.bins.assign(model=model, mocks=mocks, **overall))
    write_table(pd.concat(tables), snakemake.output.bins)
