"""Match the Gaia stars with APASS at CDS."""

from _job import Job

from firstrung.archives.pieces import Pieces
from firstrung.archives.storing import store_download
from firstrung.archives.xmatch import Xmatch
from firstrung.tables.read import read_stars


def main(job: Job) -> None:
    service, match = (
        Xmatch("CDS XMatch", **job.settings["xmatch"]),
        job.settings["match"],
    )
    stars = read_stars(job.input["gaia"], ["source_id", "ra", "dec", "pmra", "pmdec"])
    pieces, years = Pieces(), match["apass_epoch"] - match["gaia_epoch"]
    matches = service.crossmatch(stars, pieces, radius=match["radius"], years=years)
    query = {"catalogue": service.catalogue, "selection": "best", "stars": len(stars)}
    store_download(
        matches,
        job.output,
        endpoint=service.url,
        query=query | match,
        dates=pieces.dates,
    )
