"""One page: the tip with its whole budget, beside the published values."""

from pathlib import Path

from _log import start_log

from firstrung.report import tip_tables
from firstrung.report.formats import write_page, write_text_table
from firstrung.tables.read import read_table
from firstrung.tip import literature
from firstrung.tip.adopt import AdoptedTip
from firstrung.tip.calibration import result as calibrated
from firstrung.tip.field.result import load_fits

if __name__ == "__main__":
    start_log(snakemake)
    ours = calibrated.Calibration.load(snakemake.input.calibration)
    bins = read_table(snakemake.input.bins)
    tables = {
        "budget": tip_tables.budget_table(ours),
        "recovery": tip_tables.recovery_table(read_table(snakemake.input.recovery)),
    }
    for name, table in tables.items():
        write_text_table(table, snakemake.output[name], simulated=ours.fit.simulated)
    shown = {
        "betas": tip_tables.beta_table(load_fits(snakemake.input.fits), {}),
        "goodness": tip_tables.goodness_table(bins),
        "model": tip_tables.model_table(ours.fit),
    }
    write_page(
        snakemake.input.template,
        snakemake.output.page,
        ours=ours,
        adopted=AdoptedTip.load(snakemake.input.adopted),
        tables=tables | shown,
        misfits=tip_tables.misfits(bins),
        titles=tip_tables.PRIOR_TITLES,
        figures={Path(path).stem: path for path in snakemake.input.figures},
        source=snakemake.params.settings["source"],
        literature=literature,
        calibrated=calibrated,
    )
