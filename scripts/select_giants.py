"""Make the sample of giants, from raw stars or from an already selected table."""

import logging

from _log import start_log

from firstrung.archives.adql import GiantQuery
from firstrung.files import write_text
from firstrung.releases import note_release
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.report.comparisons.sample import compare_sample, cut_flow_table
from firstrung.sample.assembly import select_giants
from firstrung.sample.cuts import apply_cuts
from firstrung.sample.selected import read_selected
from firstrung.sample.settings import Cuts
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    given, settings = snakemake.input, snakemake.params.settings
    source, cuts = settings["source"], Cuts(**settings["cuts"])
    if given.table:
        stars = read_selected(
            given.table,
            source,
            columns=settings["columns"],
            selection=settings["selection"],
            release=settings["stated_release"],
        )
        giants, flow = apply_cuts(stars, cuts)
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
