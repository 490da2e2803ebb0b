"""Profile likelihoods of the tip, and of the tip and β."""

import pandas as pd
from _log import start_log

from firstrung.tables.write import write_table
from firstrung.tip.calibration.models import fit_widely
from firstrung.tip.field.fit import model_of
from firstrung.tip.field.giants import load_giants
from firstrung.tip.field.profiles import tip_beta_profile, tip_profile
from firstrung.tip.result import FieldFit

if __name__ == "__main__":
    start_log(snakemake)
    giants = load_giants(snakemake.input.giants)
    free, best = (
        FieldFit.load(snakemake.input.free),
        FieldFit.load(snakemake.input.best),
    )
    fits = {"the paper's model, β free": free, "the calibration": best}
    if best.prior:
        fits["without its prior"] = fit_widely(
            giants, **model_of(best) | {"prior": None}
        )
    profiles = (tip_profile(giants, fit).assign(model=n) for n, fit in fits.items())
    write_table(pd.concat(profiles), snakemake.output.profiles)
    write_table(tip_beta_profile(giants, free), snakemake.output.plane)
