"""Summarise the mocks, calibrate the interval, and refit for each error."""

from dataclasses import replace

import pandas as pd
from _log import start_log

from firstrung.tables.read import read_table
from firstrung.tables.write import write_table
from firstrung.tip.calibration.budget import BUDGET_COLUMNS, error_budget
from firstrung.tip.calibration.coverage import OWN, summarise_mocks
from firstrung.tip.calibration.settings import Systematics
from firstrung.tip.calibration.variants import tip_variants
from firstrung.tip.field.giants import load_giants
from firstrung.tip.result import FieldFit, load_fits

if __name__ == "__main__":
    start_log(snakemake)
    recovery = summarise_mocks(pd.concat(map(read_table, snakemake.input.mocks)))
    giants = load_giants(snakemake.input.giants, optional=BUDGET_COLUMNS)
    calibration = error_budget(
        giants,
        FieldFit.load(snakemake.input.best),
        load_fits(snakemake.input.laws),
        recovery.set_index("experiment").loc[OWN],
        Systematics(**snakemake.params.settings["budget"]),
    )
    variants = tip_variants(giants, calibration)
    write_table(recovery, snakemake.output.recovery)
    replace(calibration, variants=variants).save(snakemake.output.calibration)
