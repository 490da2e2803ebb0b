"""The checks behind the calibration's error bar."""

import pandas as pd
from _log import start_log

from firstrung.report.figures.style import save_figure, use_style
from firstrung.report.figures.tip_checks import plot_budget, plot_goodness, plot_pulls
from firstrung.report.figures.tip_fits import plot_profiles
from firstrung.report.figures.tip_posterior import plot_posterior
from firstrung.tables.read import read_table
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.field.result import FieldFit

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    calibration = Calibration.load(snakemake.input.calibration)
    bins, profiles = (
        dict(iter(read_table(snakemake.input[name]).groupby("model", sort=False)))
        for name in ("bins", "profiles")
    )
    plane, free = read_table(snakemake.input.plane), FieldFit.load(snakemake.input.free)
    mocks = pd.concat(map(read_table, snakemake.input.mocks))
    figures = {
        "budget": plot_budget(calibration),
        "profiles": plot_profiles(profiles, plane, free),
        "goodness": plot_goodness(bins),
        "pulls": plot_pulls(mocks, read_table(snakemake.input.recovery)),
        "posterior": plot_posterior(calibration),
    }
    for name, figure in figures.items():
        simulated = calibration.fit.simulated or name == "pulls"
        save_figure(figure, snakemake.output[name], simulated=simulated)
