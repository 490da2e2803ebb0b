"""Make the sample of giants, from raw stars or from an already selected table."""

import logging

import pandas as pd
from _log import start_log

from firstrung.errors import InputError
from firstrung.files import write_text
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.report.comparisons.sample import compare_sample, cut_flow_table
from firstrung.sample import assembly, cuts
from firstrung.sample.cut_flow import CutFlow
from firstrung.sample.selection import LI2022, LI2023
from firstrung.tables.names import TIP_BANDS
from firstrung.tables.read import read_stars
from firstrung.tables.write import write_table

PUBLISHED = {"li2022": dict(LI2022), "li2023": dict(LI2023)}


def read_selected() -> pd.DataFrame:
    path, columns = snakemake.input.table, snakemake.params.settings["columns"]
    stars = read_stars(
        path, cuts.REQUIRED, cuts.OPTIONAL, columns=columns, bands=TIP_BANDS
    )
    stated = (
        PUBLISHED.get(snakemake.params.settings["source"])
        or snakemake.params.settings["selection"]
    )
    if not (stated or "selection" in stars.attrs):
        raise InputError(
            f"{path}: does not say how it was selected, and the likelihood depends on "
            "that; state it as giants.selection: {mag_range: [LOW, HIGH]}"
        )
    stars.attrs["selection"] = stated or stars.attrs["selection"]
    return stars


def read_raw() -> tuple[pd.DataFrame, dict]:
    query = snakemake.params.settings["query"]
    return assembly.assemble(
        read_stars(
            snakemake.input.parallaxes, assembly.PARALLAXES, ["ra", "dec", "ruwe"]
        ),
        read_stars(
            snakemake.input.photometry,
            ["source_id", "mag", "mag_error"],
            ["colour", "colour_error"],
            bands=TIP_BANDS,
        ),
        read_stars(
            snakemake.input.reddening, ["source_id", "reddening"], ["reddening_error"]
        ),
        **{key: query[key] for key in ("max_g_mag", "min_bp_rp", "min_latitude")},
    )


def stages(stars: pd.DataFrame, flow: CutFlow) -> pd.DataFrame:
    """Every input star, and the cut that removed it; none for a star of the sample."""
    shown = ["source_id", "g_mag", "mag", "parallax"]
    removed_by = pd.Series([*flow.cuts, None], dtype="category").array[flow.passed]
    return stars[stars.columns.intersection(shown)].assign(removed_by=removed_by)


if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    source = settings["source"]
    stars, earlier = (read_selected(), {}) if snakemake.input.table else read_raw()
    stars.attrs = {"simulated": False, **stars.attrs, "source": source}
    chosen = cuts.Cuts.from_settings(settings["cuts"])
    giants, flow = cuts.apply_cuts(stars, chosen, earlier)
    if earlier:
        queried, query = stars[earlier[assembly.QUERIED]], settings["query"]
        assembly.require_covered(queried, giants.attrs["selection"], query["min_bp_rp"])
    if "source_id" not in giants:
        giants.insert(0, "source_id", flow.survivors().nonzero()[0] + 1)

    counts = cut_flow_table(flow, source)
    logging.getLogger("firstrung").info(counts.to_string(index=False))
    write_table(giants, snakemake.output.giants)
    write_table(stages(stars, flow), snakemake.output.stages)
    write_text(counts.to_csv(index=False), snakemake.output.cut_flow)
    write_comparisons(compare_sample(giants, counts), snakemake.output.comparison)
