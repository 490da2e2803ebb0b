"""Simulate the raw TGAS × 2MASS table and its dust map."""

from _log import start_log

from firstrung.simulate.bayestar import write_bayestar
from firstrung.simulate.tgas import iter_tgas
from firstrung.tables.write import write_chunks

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    seed = settings["seed"]
    write_chunks(iter_tgas(settings["simulated_stars"], seed), snakemake.output.stars)
    write_bayestar(snakemake.output.map, seed)
