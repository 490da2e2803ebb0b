"""The galaxies' fits in one table, and beside their true or published values."""

import pandas as pd
from _log import start_log

from firstrung.files import write_text
from firstrung.report.comparisons.galaxies import compare_galaxy, galaxy_row
from firstrung.report.comparisons.lines import write_comparisons
from firstrung.tip.result import GalaxyFit

if __name__ == "__main__":
    start_log(snakemake)
    names = snakemake.params.names
    fits = [GalaxyFit.load(path) for path in snakemake.input.fits]
    shapes = [GalaxyFit.load(path) for path in snakemake.input.shapes]
    rows = [
        galaxy_row(name, kind, fit)
        for kind, each in (("main", fits), ("shape", shapes))
        for name, fit in zip(names, each, strict=True)
    ]
    write_text(pd.DataFrame(rows).round(4).to_csv(index=False), snakemake.output.table)
    galaxies = zip(names, fits, snakemake.params.published, strict=True)
    lines = [line for galaxy in galaxies for line in compare_galaxy(*galaxy)]
    write_comparisons(lines, snakemake.output.comparisons)
