"""The galaxies' fits in one table, and beside their true or published values."""

import pandas as pd
from _log import start_log

from firstrung.errors import FitError
from firstrung.files import write_text
from firstrung.report.comparisons.galaxies import compare_galaxy, galaxy_row
from firstrung.report.comparisons.lines import Comparison, write_comparisons
from firstrung.tip.galaxy.result import GalaxyFit

if __name__ == "__main__":
    start_log(snakemake)
    rows: dict[str, list[dict]] = {"main": [], "shape": []}
    lines = []
    for name, published, *paths in zip(
        snakemake.params.names,
        snakemake.params.published,
        snakemake.input.fits,
        snakemake.input.shapes,
        strict=True,
    ):
        try:
            fit, shape = map(GalaxyFit.load, paths)
        except FitError as error:
            rows["main"].append({"galaxy": name, "fit": "main", "notes": str(error)})
            lines.append(Comparison("Galaxies", f"{name} β", None, note=str(error)))
            continue
        rows["main"].append(galaxy_row(name, "main", fit))
        rows["shape"].append(galaxy_row(name, "shape", shape))
        lines += compare_galaxy(name, fit, published)
    table = pd.DataFrame(rows["main"] + rows["shape"]).round(4)
    write_text(table.to_csv(index=False), snakemake.output.table)
    write_comparisons(lines, snakemake.output.comparisons)
