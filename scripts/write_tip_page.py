"""One page: the tip with its whole budget, beside the published values."""

from pathlib import Path

from _job import Job

from firstrung.fitting.result import load_fits
from firstrung.report import tip_tables
from firstrung.report.formats import write_page, write_text_table
from firstrung.tables.read import read_table
from firstrung.tip import literature
from firstrung.tip.adopt import AdoptedTip
from firstrung.tip.calibration import result as calibrated


def main(job: Job) -> None:
    ours = calibrated.Calibration.load(job.input["calibration"])
    laws = load_fits(job.input["laws"], by="density")
    tables = {
        "budget": tip_tables.budget_table(ours),
        "densities": tip_tables.density_table(laws, ours.fit.details["density"]),
        "recovery": tip_tables.recovery_table(read_table(job.input["recovery"])),
    }
    for name, table in tables.items():
        write_text_table(table, job.output[name], simulated=ours.fit.simulated)
    write_page(
        job.input["template"],
        job.output["page"],
        ours=ours,
        laws=laws,
        adopted=AdoptedTip.load(job.input["adopted"]),
        tables=tables
        | {"betas": tip_tables.beta_table(load_fits(job.input["fits"]), {})},
        goodness=read_table(job.input["bins"]).drop_duplicates("model"),
        samples=read_table(job.input["samples"]),
        figures={Path(path).stem: path for path in job.input["figures"]},
        source=job.settings["source"],
        literature=literature,
        calibrated=calibrated,
    )
