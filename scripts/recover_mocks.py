"""One share of the injection-and-recovery experiments."""

import pandas as pd
from _log import start_log

from firstrung.tables.write import write_table
from firstrung.tip.calibration.recovery import recover, survey_plan
from firstrung.tip.field.giants import load_giants

if __name__ == "__main__":
    start_log(snakemake)
    giants, settings = load_giants(snakemake.input.giants), snakemake.params.settings
    recovery = settings["recovery"]
    share = slice(int(snakemake.wildcards.shard), None, recovery["shards"])
    mocks = pd.concat(
        recover(giants, experiment, range(count)[share], seed=settings["seed"])
        for experiment, count in survey_plan(recovery["mocks"], recovery["stars"])
    )
    write_table(mocks, snakemake.output.mocks)
