"""Make the sample of giants, from raw stars or from an already selected table."""

import logging
from typing import Any

import pandas as pd
from _log import start_log

from firstrung.archives.adql import GiantQuery
from firstrung.archives.criteria import Limits
from firstrung.errors import InputError
from firstrung.files import write_text
from firstrung.releases import note_release
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.report.comparisons.sample import compare_sample, cut_flow_table
from firstrung.sample.assembly import RECORDED, select_giants
from firstrung.sample.cuts import OPTIONAL, REQUIRED, apply_cuts
from firstrung.sample.selection import LI2022, LI2023
from firstrung.sample.settings import Cuts
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table

PUBLISHED = {"li2022": dict(LI2022), "li2023": dict(LI2023)}
LIMITS = {
    "li2022": Limits().model_dump(include=set(RECORDED)),
    "li2023": {"colour_range": (0.0, 1.9)},
}


def read_selected(path: str, settings: dict[str, Any]) -> pd.DataFrame:
    optional = [*OPTIONAL, *["release"] * (settings["stated_release"] != "other")]
    stars = read_stars(
        path, REQUIRED, optional, columns=settings["columns"], bands=TIP_BANDS
    )
    if stated := PUBLISHED.get(settings["source"]) or settings["selection"]:
        stars.attrs["selection"] = stated
    elif "selection" not in stars.attrs:
        raise InputError(
            f"{path}: does not say how it was selected, and the likelihood depends on "
            "that; state it as giants.selection: {mag_range: [LOW, HIGH]}"
        )
    if limits := LIMITS.get(settings["source"]):
        stars.attrs["limits"] = limits
    return stars


if __name__ == "__main__":
    start_log(snakemake)
    given, settings = snakemake.input, snakemake.params.settings
    source, cuts = settings["source"], Cuts(**settings["cuts"])
    if given.table:
        giants, flow = apply_cuts(read_selected(given.table, settings), cuts)
    else:
        raw = given.parallaxes, given.photometry, given.reddening
        giants, flow = select_giants(*raw, cuts, GiantQuery(**settings["query"]))
    note_release(giants, settings["stated_release"])
    if "source_id" not in giants:
        giants.insert(0, "source_id", flow.survivors().nonzero()[0] + 1)
    stages = flow.stages()
    for table in (giants, stages):
        table.attrs = {"simulated": False, **table.attrs, "source": source}

    counts = cut_flow_table(flow, source)
    logging.getLogger("firstrung").info(counts.to_string(index=False))
    write_table(giants, snakemake.output.giants)
    write_table(stages, snakemake.output.stages)
    write_text(counts.to_csv(index=False), snakemake.output.cut_flow)
    write_comparisons(compare_sample(giants, counts), snakemake.output.comparison)
