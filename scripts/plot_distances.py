"""Each galaxy's distance, with and without the zero point's error."""

import pandas as pd
from _log import start_log

from firstrung.report.figures.distances import plot_distances
from firstrung.report.figures.style import save_figure, use_style

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    names = {"galaxy": str, "zero_point": str}
    rows = pd.read_csv(snakemake.input.table, converters=names)
    figure = plot_distances(rows, max(rows["zero_point"]) or "none")
    save_figure(
        figure, snakemake.output.figure, simulated=bool(rows["simulated"].any())
    )
