"""Simulate the raw catalogues and the dust map from which the giants are selected."""

from _job import Job

from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.sfd import write_sfd
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    truth = dict(job.settings["simulation"])
    catalogues = simulate_catalogues(truth.pop("n_giants"), truth, job.settings["seed"])
    for name in ("gaia", "apass", "synthetic"):
        write_table(getattr(catalogues, name), job.output[name])
    write_sfd([job.output["north"], job.output["south"]])
