"""Ask IRSA for the reddening of each Gaia star that is far enough to be a giant."""

from _log import start_log

from firstrung.archives.irsa import Irsa
from firstrung.archives.pieces import cache_folder
from firstrung.archives.storing import store_download
from firstrung.errors import InputError
from firstrung.tables.read import read_stars

if __name__ == "__main__":
    start_log(snakemake)
    settings = dict(snakemake.params.settings["irsa"])
    query = {"max_parallax": settings.pop("max_parallax")}
    stars = read_stars(snakemake.input.gaia, ["source_id", "ra", "dec", "parallax"])
    stars = stars[stars["parallax"] <= query["max_parallax"]].dropna()
    if stars.empty:
        raise InputError(
            f"{snakemake.input['gaia']}: no star is within irsa.max_parallax"
        )
    service = Irsa("IRSA dust service", **settings)
    value, error, dates = service.look_up(
        stars["ra"].to_numpy(), stars["dec"].to_numpy(), cache_folder() / "irsa.sqlite"
    )
    table = stars[["source_id"]].assign(reddening=value, reddening_error=error)
    store_download(
        table, snakemake.output, endpoint=service.url, query=query, dates=dates
    )
