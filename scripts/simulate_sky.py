"""Simulate the raw catalogues and the dust map from which the giants are selected."""

from _log import start_log

from firstrung.simulate.catalogues import simulate_catalogues
from firstrung.simulate.settings import Simulation
from firstrung.simulate.sfd import write_sfd
from firstrung.tables.write import write_table

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    sky = Simulation(**settings["simulation"])
    catalogues = simulate_catalogues(sky.n_giants, sky.truth, settings["seed"])
    for name in ("gaia", "apass", "synthetic"):
        write_table(getattr(catalogues, name), snakemake.output[name])
    write_sfd([snakemake.output.north, snakemake.output.south])
