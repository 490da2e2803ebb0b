"""Bias, pulls and coverage of each injection-and-recovery experiment."""

import pandas as pd
from _log import start_log

from firstrung.tables.read import read_table
from firstrung.tables.write import write_table
from firstrung.tip.calibration.coverage import summarise_mocks

if __name__ == "__main__":
    start_log(snakemake)
    mocks = pd.concat(map(read_table, snakemake.input.mocks))
    write_table(summarise_mocks(mocks), snakemake.output.recovery)
