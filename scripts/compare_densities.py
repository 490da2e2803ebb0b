"""Fit each density law, and keep the best."""

from _log import start_log

from firstrung.tip.calibration.models import (
    best_density,
    compare_densities,
    shape_prior,
)
from firstrung.tip.field.giants import load_giants
from firstrung.tip.result import Fit

if __name__ == "__main__":
    start_log(snakemake)
    settings = snakemake.params.settings
    galaxies = [Fit.load(path) for path in snakemake.input.shapes]
    optional = settings["shape_prior"] == "auto"
    if optional and len(galaxies) < 2:  # One galaxy shows no scatter.
        galaxies = []
    offset = settings["parallax_offset"]
    fits = compare_densities(
        load_giants(snakemake.input.giants),
        settings["densities"],
        fixed={"parallax_offset": offset} if offset else {},
        prior=shape_prior(galaxies) if galaxies else None,
        test_prior=optional,
    )
    for fit, path in zip(fits.values(), snakemake.output.laws, strict=True):
        print(fit.density, fit, sep="\n")
        fit.save(path)
    best_density(fits).save(snakemake.output.best)
