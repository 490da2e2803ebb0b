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
    zero_point = next(filter(None, rows["zero_point"]), "none")
    figure, simulated = plot_distances(rows, zero_point), bool(rows["simulated"].any())
    save_figure(figure, snakemake.output.figure, simulated=simulated)
