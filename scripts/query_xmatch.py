"""Match the Gaia stars with APASS at CDS."""

from _log import start_log

from firstrung.archives.pieces import Pieces
from firstrung.archives.storing import store_download
from firstrung.archives.xmatch import Xmatch
from firstrung.tables.read import read_stars

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    service, match = (
        Xmatch("CDS XMatch", **settings["xmatch"]),
        settings["match"],
    )
    stars = read_stars(
        snakemake.input.gaia, ["source_id", "ra", "dec", "pmra", "pmdec"]
    )
    pieces, years = Pieces(), match["apass_epoch"] - match["gaia_epoch"]
    matches = service.crossmatch(stars, pieces, radius=match["radius"], years=years)
    query = {"catalogue": service.catalogue, "selection": "best", "stars": len(stars)}
    store_download(
        matches,
        snakemake.output,
        endpoint=service.url,
        query=query | match,
        dates=pieces.dates,
    )
