"""Make the paper's cuts on TGAS × 2MASS."""

from _job import Job

from firstrung.files import write_text
from firstrung.sample.tgas import ASTROMETRY, PHOTOMETRY, select_tgas
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table


def main(job: Job) -> None:
    stars, flow = select_tgas(read_stars(job.input["rows"], [*ASTROMETRY, *PHOTOMETRY]))
    stars.attrs = {
        "simulated": False,
        **stars.attrs,
        "bands": {"mag": "J", "colour": "J-Ks"},
        "shared_band": {"colour": 1},
    }
    write_table(stars, job.output["stars"])
    write_text(flow.table().to_csv(index=False), job.output["cut_flow"])
