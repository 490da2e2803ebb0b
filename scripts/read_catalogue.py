"""Put a user's catalogue under the standard names. No row is dropped."""

import pandas as pd
from _job import Job

from firstrung.tables.names import DENOISING_BANDS, Bands
from firstrung.tables.read import iter_stars
from firstrung.tables.write import write_chunks

REQUIRED = ["parallax", "parallax_error", "mag", "colour"]
OPTIONAL = ["source_id", "ra", "dec", "pmra", "pmdec", "mag_error", "colour_error"]
FURTHER_COLOURS = ["colour_2", "colour_2_error", "colour_3", "colour_3_error"]


def in_two_mass(stars: pd.DataFrame) -> pd.DataFrame:
    """A table that stands in for TGAS × 2MASS need not name its bands."""
    named = stars.attrs.get("bands", {})
    stars.attrs["bands"] = {"mag": "J", "colour": "J-Ks", **named}
    return stars


def main(job: Job) -> None:
    tgas = job.wildcards["catalogue"] == "tgas"
    required = [*REQUIRED, "ra", "dec"] if tgas else REQUIRED
    chunks = iter_stars(
        job.input["table"],
        required,
        [name for name in OPTIONAL + FURTHER_COLOURS if name not in required],
        columns=job.settings["columns"],
        bands=[Bands("J", "J", "Ks")] if tgas else DENOISING_BANDS,
    )
    write_chunks(map(in_two_mass, chunks) if tgas else chunks, job.output["stars"])
