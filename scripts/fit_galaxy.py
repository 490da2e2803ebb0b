"""One galaxy's tip with the configured slopes, and its whole shape under priors."""

from functools import partial

from _log import start_log

from firstrung.tip.galaxy.fit import fit_photometry
from firstrung.tip.galaxy.stars import prepare_photometry

if __name__ == "__main__":
    start_log(snakemake)
    settings, field = snakemake.params.settings, snakemake.params.field
    photometry = prepare_photometry(*snakemake.input.tables, **field)
    fit_with = partial(fit_photometry, photometry, priors=settings["priors"])

    fit = fit_with(
        fixed=settings["fixed"], bootstrap=settings["bootstrap"], seed=settings["seed"]
    )
    print(fit)
    fit.require_usable(photometry.source).save(snakemake.output.fit)

    # Narrowed priors would claim to know the shape better than the stars do.
    shape = fit_with(stay_on_edge=False, bootstrap=0)
    print(shape)
    shape.save(snakemake.output.shape)
