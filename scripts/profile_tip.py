"""Profile likelihoods of the tip, and of the tip and β."""

import pandas as pd
from _job import Job

from firstrung.tables.write import write_table
from firstrung.tip.calibration import fit_widely
from firstrung.tip.field import model_of
from firstrung.tip.giants import load_giants
from firstrung.tip.grids import tip_beta_profile, tip_profile
from firstrung.tip.result import Fit


def main(job: Job) -> None:
    giants = load_giants(job.input["giants"])
    free, best = Fit.load(job.input["free"]), Fit.load(job.input["best"])
    fits = {"the paper's model, β free": free, "the calibration": best}
    if best.details["prior"]:
        fits["without its prior"] = fit_widely(
            giants, **model_of(best) | {"prior": None}
        )
    profiles = (tip_profile(giants, fit).assign(model=n) for n, fit in fits.items())
    write_table(pd.concat(profiles), job.output["profiles"])
    write_table(tip_beta_profile(giants, free), job.output["plane"])
