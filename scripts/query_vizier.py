"""Download the final sample of Li et al. 2022 from VizieR."""

from _log import start_log

from firstrung.archives.pieces import Pieces
from firstrung.archives.storing import store_download
from firstrung.archives.vizier import Vizier

if __name__ == "__main__":
    start_log(snakemake)
    service, pieces = Vizier("VizieR", **snakemake.params.settings["vizier"]), Pieces()
    table = service.download(pieces)
    store_download(
        table,
        snakemake.output,
        endpoint=service.url,
        query=service.query,
        dates=pieces.dates,
    )
