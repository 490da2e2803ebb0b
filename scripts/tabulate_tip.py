"""Tables 1 to 4 of Li et al. 2022, and the tip's lines of the summary."""

from pathlib import Path

from _log import start_log

from firstrung.report import tip_tables
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.report.comparisons.tip import tip_comparisons
from firstrung.report.formats import write_latex, write_text_table
from firstrung.tables.read import read_table
from firstrung.tables.write import write_table
from firstrung.tip.adopt import AdoptedTip
from firstrung.tip.calibration.result import Calibration
from firstrung.tip.field.result import load_fits
from firstrung.tip.result import Fit

if __name__ == "__main__":
    start_log(snakemake)
    giants, fits = read_table(snakemake.input.giants), load_fits(snakemake.input.fits)
    adopted = AdoptedTip.load(snakemake.input.adopted)
    ours = recovery = None
    if snakemake.input.get("calibration"):
        ours = Calibration.load(snakemake.input.calibration)
        recovery = read_table(snakemake.input.recovery)
    galaxies = {Path(path).stem: Fit.load(path) for path in snakemake.input.galaxies}
    own = tip_tables.own_calibrations(adopted, ours)
    tables = {
        "errors": tip_tables.paper_budget_table(adopted, recovery),
        "betas": tip_tables.beta_table(fits, galaxies),
        "literature": tip_tables.literature_table(own),
    }
    for name, table in tables.items():
        simulated = adopted.simulated and name != "literature"  # Its rows say so.
        write_text_table(table, snakemake.output[name], simulated=simulated)

    whole, printed = snakemake.output.sample
    write_table(giants.assign(simulated=True) if adopted.simulated else giants, whole)
    write_latex(tip_tables.sample_table(giants), printed, simulated=adopted.simulated)
    source, bins = snakemake.params.settings["source"], read_table(snakemake.input.bins)
    rows = tip_comparisons(fits, adopted, ours, source, tip_tables.misfits(bins))
    write_comparisons(rows, snakemake.output.comparisons)
