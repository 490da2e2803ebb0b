"""Put a user's catalogue under the standard names. No row is dropped."""

import pandas as pd
from _log import start_log

from firstrung.denoise.learning import stored_prior
from firstrung.denoise.reading import table_request
from firstrung.denoise.settings import Options
from firstrung.tables.names import Bands
from firstrung.tables.read import iter_stars
from firstrung.tables.write import write_chunks

TWO_MASS = Bands("J", "J", "Ks")


if __name__ == "__main__":
    start_log(snakemake)
    options = Options(**snakemake.params.options, prior=snakemake.input.prior or None)
    request, assumed = table_request(options, stored_prior(options)), {}
    if snakemake.wildcards.catalogue == "tgas":
        request["bands"] = [TWO_MASS]
        request["required"] = list(dict.fromkeys([*request["required"], "ra", "dec"]))
        request["optional"] = [n for n in request["optional"] if n not in ("ra", "dec")]
        assumed = {"mag": TWO_MASS.mag, "colour": TWO_MASS.colour}

    def labelled(stars: pd.DataFrame) -> pd.DataFrame:
        stars.attrs["bands"] = {
            **assumed,
            **stars.attrs.get("bands", {}),
            **options.bands,
        }
        return stars

    chunks = iter_stars(snakemake.input.table, **request)
    write_chunks(map(labelled, chunks), snakemake.output.stars)
