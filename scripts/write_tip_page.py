"""One page: the tip with its whole budget, beside the published values."""

from pathlib import Path

from _log import start_log

from firstrung.report import tip_tables
from firstrung.report.formats import write_page, write_text_table
from firstrung.tables.read import read_table
from firstrung.tip import literature
from firstrung.tip.adopt import AdoptedTip
from firstrung.tip.calibration import result as calibrated
from firstrung.tip.result import load_fits

if __name__ == "__main__":
    start_log(snakemake)
    ours = calibrated.Calibration.load(snakemake.input.calibration)
    laws = load_fits(snakemake.input.laws)
    tables = {
        "budget": tip_tables.budget_table(ours),
        "densities": tip_tables.density_table(laws, ours.fit.density),
        "recovery": tip_tables.recovery_table(read_table(snakemake.input.recovery)),
    }
    for name, table in tables.items():
        write_text_table(table, snakemake.output[name], simulated=ours.fit.simulated)
    write_page(
        snakemake.input.template,
        snakemake.output.page,
        ours=ours,
        laws=laws,
        adopted=AdoptedTip.load(snakemake.input.adopted),
        tables=tables
        | {"betas": tip_tables.beta_table(load_fits(snakemake.input.fits), {})},
        goodness=read_table(snakemake.input.bins).drop_duplicates("model"),
        samples=read_table(snakemake.input.samples),
        figures={Path(path).stem: path for path in snakemake.input.figures},
        source=snakemake.params.settings["source"],
        literature=literature,
        calibrated=calibrated,
    )
