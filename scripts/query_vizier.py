"""Download the final sample of Li et al. 2022 from VizieR."""

from _job import Job

from firstrung.archives.pieces import Pieces
from firstrung.archives.storing import store_download
from firstrung.archives.vizier import Vizier


def main(job: Job) -> None:
    service, pieces = Vizier("VizieR", **job.settings["vizier"]), Pieces()
    table = service.download(pieces)
    store_download(
        table, job.output, endpoint=service.url, query=service.query, dates=pieces.dates
    )
