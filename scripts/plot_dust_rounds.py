"""The convergence of the dust correction."""

from _log import start_log

from firstrung.report.figures.dust import plot_convergence
from firstrung.report.figures.style import save_figure, use_style
from firstrung.tables.read import read_table

if __name__ == "__main__":
    start_log(snakemake)
    use_style(snakemake.params.settings["style"])
    rounds = read_table(snakemake.input.rounds)
    simulated = rounds.attrs["simulated"]
    save_figure(plot_convergence(rounds), snakemake.output.figure, simulated=simulated)
