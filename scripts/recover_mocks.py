"""One share of the injection-and-recovery experiments."""

import pandas as pd
from _job import Job

from firstrung.fitting.result import Fit
from firstrung.tables.write import write_table
from firstrung.tip.calibration.recovery import own_experiment, recover, survey_plan
from firstrung.tip.field.giants import load_giants


def main(job: Job) -> None:
    giants, settings = load_giants(job.input["giants"]), job.settings["recovery"]
    plan = survey_plan(settings["mocks"], settings["stars"])
    own = own_experiment(giants, Fit.load(job.input["best"]))
    plan.append((own, settings["own_mocks"]))
    share = slice(int(job.wildcards["shard"]), None, settings["shards"])
    mocks = pd.concat(
        recover(giants, experiment, range(count)[share], seed=job.settings["seed"])
        for experiment, count in plan
    )
    write_table(mocks, job.output["mocks"])
